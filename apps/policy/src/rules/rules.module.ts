import { Global, Module } from '@nestjs/common';
import { Rules } from './rules';
import { RulesController } from './rules.controller';

@Global()
@Module({ controllers: [RulesController], providers: [Rules], exports: [Rules] })
export class RulesModule {}
