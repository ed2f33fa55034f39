import { SettingsError, type Limiter, type PolicyPlane } from '@toolgate/contracts';
import { Discovery } from '@toolgate/discovery';
import { Egress } from '@toolgate/egress';
import { Connections, loadCommands } from '@toolgate/mcp-transport';
import { Providers } from '@toolgate/providers';
import { openTelemetry, type Logger, type Telemetry } from '@toolgate/telemetry';
import { CallMeta, reportCommand, type ToolRuntime } from '@toolgate/tool-call';
import { RunObserver } from '../platform/run-observer';
import type { Settings } from '../platform/settings';
import { BatchedAudit, MemoryLimiter, Snapshots, type PolicyLink } from '../policy-link';
import { StoreBacklog } from '../policy-link/client/store-backlog';

/** What the routes stand on. It is opened before they serve, and closed after their last request. */
export interface Services {
  readonly logger: Logger;
  readonly telemetry: Telemetry;
  readonly observer: RunObserver;
  readonly plane: PolicyPlane;
  readonly storeBacklog: StoreBacklog;
  readonly snapshots: Snapshots;
  readonly audit: BatchedAudit;
  readonly limiter: Limiter;
  readonly providers: Providers;
  readonly tools: ToolRuntime;
  ready(): boolean;
  close(): Promise<void>;
}

export async function openServices(settings: Settings, logger: Logger, embedded?: PolicyPlane): Promise<Services> {
  const commands = settings.TOOLGATE_COMMANDS_FILE ? loadCommands(settings.TOOLGATE_COMMANDS_FILE) : undefined;
  const telemetry = await openTelemetry('gateway', settings, logger);
  const { metrics } = telemetry;
  const link = embedded ? inProcess(embedded) : await overNetwork(settings, logger);
  const { limiter } = link;
  const storeBacklog = new StoreBacklog(link.plane.runs);
  const plane = { ...link.plane, runs: storeBacklog.store };
  const egress = new Egress();
  const listingMs = settings.TOOLGATE_DISCOVERY_TIMEOUT_SECONDS * 1000;
  const connections = new Connections({
    egress,
    commands,
    logger,
    maxResultBytes: settings.TOOLGATE_MAX_RESULT_BYTES,
    maxProcesses: settings.TOOLGATE_MAX_PROCESSES,
    connectTimeoutMs: listingMs,
  });
  const tools: ToolRuntime = {
    connections,
    discovery: new Discovery({
      connections,
      timeoutMs: listingMs,
      maxTools: settings.TOOLGATE_MAX_TOOLS_PER_SOURCE,
      onListing: metrics.timed('discovery_listing', "Readings of a server's tool list", ['outcome']),
    }),
    callMeta: new CallMeta({ contextKeys: (input) => plane.credentials.contextKeys(input) }),
    feed: plane.feed,
    credentials: plane.credentials,
    limiter,
    limits: {
      argumentBytes: settings.TOOLGATE_MAX_ARGUMENT_BYTES,
      callTimeoutMs: settings.TOOLGATE_CALL_TIMEOUT_SECONDS * 1000,
      callCeilingMs: settings.TOOLGATE_MAX_CALL_SECONDS * 1000,
      requestFileBytes: settings.TOOLGATE_MAX_REQUEST_FILE_BYTES,
      resultChars: settings.TOOLGATE_MAX_RESULT_CHARS,
      requestResultChars: settings.TOOLGATE_MAX_REQUEST_RESULT_CHARS,
    },
  };
  const providers = new Providers({
    egress,
    timeoutMs: settings.TOOLGATE_MODEL_TIMEOUT_SECONDS * 1000,
    maxResponseBytes: settings.TOOLGATE_MAX_MODEL_BYTES,
    retries: settings.TOOLGATE_MODEL_ATTEMPTS - 1,
  });
  const audit = new BatchedAudit(plane.audit, { maxBacklogBytes: settings.TOOLGATE_MAX_AUDIT_BACKLOG_BYTES, logger });
  const snapshots = new Snapshots({
    feed: plane.feed,
    notices: plane.notices,
    maxAgeSeconds: settings.TOOLGATE_POLICY_MAX_AGE_SECONDS,
    logger,
  });
  metrics.gauge('snapshot_age_seconds', 'Time since policy was last confirmed', () => snapshots.ageSeconds());
  metrics.gauge('audit_backlog_bytes', 'Bytes of audit events that are not durable yet', () => audit.backlogBytes());
  const unsubscribe = plane.notices.subscribe((notice) => {
    if (notice.type !== 'catalog_wanted' || !commands?.allows(notice.command, notice.tenant)) return;
    reportCommand(tools, notice.tenant, notice.label, notice.command).catch((err: unknown) =>
      logger.warn({ err, tenant: notice.tenant, source: notice.label }, 'A catalog could not be reported'),
    );
  });

  await link.started;
  await snapshots.start();
  return {
    logger,
    telemetry,
    observer: new RunObserver(telemetry),
    plane,
    storeBacklog,
    snapshots,
    audit,
    limiter,
    providers,
    tools,
    ready: () => snapshots.ready() && link.ready(),
    close: async () => {
      unsubscribe();
      snapshots.close();
      await Promise.all([audit.close(), connections.close()]);
      await Promise.all([egress.close(), link.close(), telemetry.tracing?.close()]);
    },
  };
}

function inProcess(plane: PolicyPlane): PolicyLink {
  const done = Promise.resolve();
  return { plane, limiter: new MemoryLimiter(), ready: () => true, started: done, close: () => done };
}

async function overNetwork(settings: Settings, logger: Logger): Promise<PolicyLink> {
  const { TOOLGATE_POLICY_URL, REDIS_URL, TOOLGATE_INTERNAL_TOKEN } = settings;
  const internalToken = TOOLGATE_INTERNAL_TOKEN?.[0];
  if (!TOOLGATE_POLICY_URL || !REDIS_URL || !internalToken) {
    const missing = Object.entries({ TOOLGATE_POLICY_URL, REDIS_URL, TOOLGATE_INTERNAL_TOKEN }).flatMap(
      ([name, value]) => (value ? [] : `${name}: is required for a separate gateway`),
    );
    throw new SettingsError(missing.join('\n'));
  }
  // Loaded here, so that an embedded gateway does without the Redis libraries.
  const { connectClusterLink } = await import('../policy-link/cluster-link');
  return connectClusterLink({
    policyUrl: TOOLGATE_POLICY_URL,
    redisUrl: REDIS_URL,
    internalToken,
    maxBacklogBytes: settings.TOOLGATE_MAX_AUDIT_BACKLOG_BYTES,
    logger,
  });
}
