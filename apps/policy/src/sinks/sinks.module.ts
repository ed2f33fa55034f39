import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module';
import { ChangesModule } from '../changes/changes.module';
import { Cursors } from './cursors';
import { SinkDispatcher } from './sink-dispatcher';
import { SinkSender } from './sink-sender';
import { SinkTests } from './sink-tests';
import { Sinks } from './sinks';
import { SinksController } from './sinks.controller';

@Module({
  imports: [AuditModule, ChangesModule],
  controllers: [SinksController],
  providers: [Cursors, SinkDispatcher, SinkSender, SinkTests, Sinks],
  exports: [Sinks],
})
export class SinksModule {}
