import { Module } from '@nestjs/common';
import { Members } from './members';
import { MembersController } from './members.controller';

@Module({ controllers: [MembersController], providers: [Members] })
export class MembersModule {}
