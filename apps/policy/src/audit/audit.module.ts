import { Module } from '@nestjs/common';
import { CallsController } from './calls/calls.controller';
import { CallsService } from './calls/calls.service';
import { OverviewService } from './calls/overview.service';
import { Projector } from './calls/projector';
import { ReplayService } from './calls/replay.service';
import { ErasureMarks } from './erasure/erasure-marks';
import { PayloadErasure } from './erasure/payload-erasure';
import { ChainController } from './export/chain.controller';
import { ChainService } from './export/chain.service';
import { AuditWorker } from './ingest/audit-worker';
import { QueueGauges } from './ingest/queue-gauges';
import { LimitSweeper } from './limits/limit-sweeper';
import { Meters } from './limits/meters';
import { Recount } from './limits/recount';
import { Totals } from './limits/totals';
import { AuditLog } from './log/audit-log';
import { Definitions } from './log/definitions';
import { Retention } from './log/retention';

@Module({
  controllers: [CallsController, ChainController],
  providers: [
    AuditLog,
    AuditWorker,
    CallsService,
    ChainService,
    Definitions,
    ErasureMarks,
    LimitSweeper,
    Meters,
    OverviewService,
    PayloadErasure,
    Projector,
    QueueGauges,
    Recount,
    ReplayService,
    Retention,
    Totals,
  ],
  exports: [AuditLog, Definitions, ErasureMarks, Meters, PayloadErasure, Projector, Totals],
})
export class AuditModule {}
