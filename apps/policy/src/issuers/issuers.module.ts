import { Module } from '@nestjs/common';
import { ChangesModule } from '../changes/changes.module';
import { Issuers } from './issuers';

@Module({ imports: [ChangesModule], providers: [Issuers], exports: [Issuers] })
export class IssuersModule {}
