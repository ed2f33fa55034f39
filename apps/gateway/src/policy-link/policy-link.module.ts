import { Module } from '@nestjs/common';
import { Metrics, type Logger } from '@toolgate/telemetry';
import type { Settings } from '../platform/settings';
import { HOST, LOGGER, SETTINGS } from '../platform/tokens';
import { BatchedAudit } from './audit/batched-audit';
import { StorageStatus } from './client/storage-status';
import { StoreBacklog } from './client/store-backlog';
import { TenantLimits } from './limits/tenant-limits';
import { openPolicyLink, POLICY_LINK, RUN_STORE, type PolicyLink } from './policy-link';
import { Snapshots } from './snapshots/snapshots';
import { SpendingLedger } from './spending/spending-ledger';

@Module({
  providers: [
    { provide: POLICY_LINK, inject: [SETTINGS, LOGGER, HOST], useFactory: openPolicyLink },
    { provide: Snapshots, inject: [POLICY_LINK, SETTINGS, LOGGER, Metrics], useFactory: createSnapshots },
    { provide: BatchedAudit, inject: [POLICY_LINK, SETTINGS, LOGGER, Metrics], useFactory: createAudit },
    { provide: SpendingLedger, inject: [POLICY_LINK, SETTINGS, LOGGER], useFactory: createLedger },
    {
      provide: TenantLimits,
      inject: [POLICY_LINK],
      useFactory: ({ limiter }: PolicyLink) => new TenantLimits(limiter),
    },
    {
      provide: StorageStatus,
      inject: [POLICY_LINK],
      useFactory: ({ ports }: PolicyLink) => new StorageStatus(ports.storage),
    },
    {
      provide: StoreBacklog,
      inject: [POLICY_LINK],
      useFactory: ({ ports }: PolicyLink) => new StoreBacklog(ports.runs),
    },
    { provide: RUN_STORE, inject: [StoreBacklog], useFactory: ({ store }: StoreBacklog) => store },
  ],
  exports: [POLICY_LINK, Snapshots, BatchedAudit, SpendingLedger, TenantLimits, StorageStatus, StoreBacklog, RUN_STORE],
})
export class PolicyLinkModule {}

function createSnapshots({ ports }: PolicyLink, settings: Settings, logger: Logger, metrics: Metrics): Snapshots {
  const maxAgeSeconds = settings.TOOLGATE_POLICY_MAX_AGE_SECONDS;
  const snapshots = new Snapshots({ feed: ports.feed, notices: ports.notices, maxAgeSeconds, logger });
  metrics.gauge('snapshot_age_seconds', 'Time since policy was last confirmed', () => snapshots.ageSeconds());
  return snapshots;
}

function createAudit({ ports }: PolicyLink, settings: Settings, logger: Logger, metrics: Metrics): BatchedAudit {
  const audit = new BatchedAudit(ports.audit, { maxBacklogBytes: settings.TOOLGATE_MAX_AUDIT_BACKLOG_BYTES, logger });
  metrics.gauge('audit_backlog_bytes', 'Bytes of audit events that are not durable yet', () => audit.backlogBytes());
  return audit;
}

function createLedger({ ports }: PolicyLink, settings: Settings, logger: Logger): SpendingLedger {
  const [leaseMs, waitMs] = [settings.TOOLGATE_LEASE_SECONDS * 1000, settings.TOOLGATE_BUDGET_WAIT_SECONDS * 1000];
  return new SpendingLedger(ports.spending, { leaseMs, waitMs, logger });
}
