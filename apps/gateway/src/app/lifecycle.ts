import {
  Inject,
  Injectable,
  type OnApplicationShutdown,
  type OnModuleDestroy,
  type OnModuleInit,
} from '@nestjs/common';
import { Egress } from '@toolgate/egress';
import { Connections } from '@toolgate/mcp-transport';
import { RunEngine } from '@toolgate/runs';
import type { Telemetry } from '@toolgate/telemetry';
import type { ToolRuntime } from '@toolgate/tool-call';
import { TOOL_RUNTIME } from '../apis/shared/engine.module';
import { TELEMETRY } from '../platform/tokens';
import { BatchedAudit } from '../policy-link/audit/batched-audit';
import { StorageStatus } from '../policy-link/client/storage-status';
import { POLICY_LINK, type PolicyLink } from '../policy-link/policy-link';
import { Snapshots } from '../policy-link/snapshots/snapshots';
import { SpendingLedger } from '../policy-link/spending/spending-ledger';
import { CatalogReporter } from './catalog-reporter';

/** The order in which the gateway's parts start and stop. No other provider has hooks, so it is all here. */
@Injectable()
export class Lifecycle implements OnModuleInit, OnModuleDestroy, OnApplicationShutdown {
  constructor(
    @Inject(TELEMETRY) private readonly telemetry: Telemetry,
    @Inject(POLICY_LINK) private readonly link: PolicyLink,
    @Inject(TOOL_RUNTIME) private readonly tools: ToolRuntime,
    private readonly egress: Egress,
    private readonly snapshots: Snapshots,
    private readonly storage: StorageStatus,
    private readonly audit: BatchedAudit,
    private readonly ledger: SpendingLedger,
    private readonly connections: Connections,
    private readonly engine: RunEngine,
    private readonly catalogs: CatalogReporter,
  ) {}

  /** Runs before the server listens. Redis and the policy app are each tried once, and need not be up. */
  async onModuleInit(): Promise<void> {
    await this.link.started;
    await this.snapshots.start();
  }

  /** Runs after the drain, while clients' connections are still open: the engine reports which had their answers. */
  async onModuleDestroy(): Promise<void> {
    this.storage.close();
    await Promise.all([this.engine.close(), this.tools.paused.close()]);
  }

  /** Runs after the server has closed. The link closes last, since the last audit events and usage are written over it. */
  async onApplicationShutdown(): Promise<void> {
    this.catalogs.close();
    this.snapshots.close();
    await Promise.all([this.audit.close(), this.ledger.close(), this.connections.close()]);
    await Promise.all([this.egress.close(), this.link.close(), this.telemetry.tracing?.close()]);
  }
}
