import { Global, Module } from '@nestjs/common';
import { SigningKeys } from '../signing/signing-keys';
import { AuditLog } from './audit-log';
import { AuditWorker } from './audit-worker';
import { CallsController } from './calls.controller';
import { CallsService } from './calls.service';
import { ChainController } from './chain.controller';
import { ChainService } from './chain.service';
import { Definitions } from './definitions';
import { OverviewService } from './overview.service';
import { Projector } from './projector';
import { QueueGauges } from './queue-gauges';
import { ReplayService } from './replay.service';
import { Retention } from './retention';

@Global()
@Module({
  controllers: [CallsController, ChainController],
  providers: [
    QueueGauges,
    AuditLog,
    AuditWorker,
    CallsService,
    ChainService,
    Definitions,
    OverviewService,
    Projector,
    ReplayService,
    Retention,
    SigningKeys,
  ],
  exports: [AuditLog, Definitions, SigningKeys],
})
export class AuditModule {}
