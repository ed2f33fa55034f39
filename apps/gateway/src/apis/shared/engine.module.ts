import { Module } from '@nestjs/common';
import type { RunStore } from '@toolgate/contracts';
import { Discovery } from '@toolgate/discovery';
import { Egress } from '@toolgate/egress';
import { Connections } from '@toolgate/mcp-transport';
import { ModelGateway } from '@toolgate/providers';
import { RunEngine } from '@toolgate/runs';
import { Metrics, type Logger } from '@toolgate/telemetry';
import { CallMeta, PausedCalls, type ToolRuntime } from '@toolgate/tool-call';
import { AuthModule } from '../../auth/auth.module';
import { HttpModule } from '../../http/http.module';
import { RunObserver } from '../../platform/run-observer';
import type { Settings } from '../../platform/settings';
import { HOST, LOGGER, SETTINGS, type Host } from '../../platform/tokens';
import { BatchedAudit } from '../../policy-link/audit/batched-audit';
import { POLICY_LINK, RUN_STORE, type PolicyLink } from '../../policy-link/policy-link';
import { PolicyLinkModule } from '../../policy-link/policy-link.module';
import { Principals } from './principals';
import { Runner } from './runner';

/** Injects `ToolRuntime`. */
export const TOOL_RUNTIME = Symbol('tool runtime');

/** The run engine that all APIs share, and the MCP connections under it. */
@Module({
  imports: [PolicyLinkModule, AuthModule, HttpModule],
  providers: [
    { provide: Connections, inject: [SETTINGS, LOGGER, HOST, Egress], useFactory: createConnections },
    { provide: CallMeta, inject: [POLICY_LINK], useFactory: createCallMeta },
    { provide: PausedCalls, inject: [POLICY_LINK, BatchedAudit, LOGGER], useFactory: createPausedCalls },
    {
      provide: TOOL_RUNTIME,
      inject: [SETTINGS, Metrics, POLICY_LINK, Connections, CallMeta, PausedCalls],
      useFactory: createToolRuntime,
    },
    {
      provide: RunEngine,
      inject: [SETTINGS, LOGGER, POLICY_LINK, RUN_STORE, BatchedAudit, TOOL_RUNTIME, ModelGateway, RunObserver],
      useFactory: createRunEngine,
    },
    Principals,
    Runner,
  ],
  exports: [Connections, CallMeta, TOOL_RUNTIME, Principals, RunEngine, Runner],
})
export class EngineModule {}

function createConnections(settings: Settings, logger: Logger, { commands }: Host, egress: Egress): Connections {
  return new Connections({
    egress,
    commands,
    logger,
    maxResultBytes: settings.TOOLGATE_MAX_RESULT_BYTES,
    maxProcesses: settings.TOOLGATE_MAX_PROCESSES,
    connectTimeoutMs: settings.TOOLGATE_DISCOVERY_TIMEOUT_SECONDS * 1000,
  });
}

function createCallMeta({ ports }: PolicyLink): CallMeta {
  return new CallMeta({ contextKeys: (input) => ports.credentials.contextKeys(input) });
}

function createPausedCalls({ ports }: PolicyLink, audit: BatchedAudit, logger: Logger): PausedCalls {
  return new PausedCalls({ store: ports.pauses, runs: ports.runs, notices: ports.notices, audit, logger });
}

function createToolRuntime(
  settings: Settings,
  metrics: Metrics,
  { ports, limiter }: PolicyLink,
  connections: Connections,
  callMeta: CallMeta,
  paused: PausedCalls,
): ToolRuntime {
  return {
    connections,
    discovery: new Discovery({
      connections,
      timeoutMs: settings.TOOLGATE_DISCOVERY_TIMEOUT_SECONDS * 1000,
      maxTools: settings.TOOLGATE_MAX_TOOLS_PER_SOURCE,
      onListing: metrics.timed('discovery_listing', "Readings of a server's tool list", ['outcome']),
    }),
    callMeta,
    feed: ports.feed,
    credentials: ports.credentials,
    limiter,
    paused,
    limits: {
      argumentBytes: settings.TOOLGATE_MAX_ARGUMENT_BYTES,
      callTimeoutMs: settings.TOOLGATE_CALL_TIMEOUT_SECONDS * 1000,
      callCeilingMs: settings.TOOLGATE_MAX_CALL_SECONDS * 1000,
      questionMs: settings.TOOLGATE_QUESTION_SECONDS * 1000,
      requestFileBytes: settings.TOOLGATE_MAX_REQUEST_FILE_BYTES,
      resultChars: settings.TOOLGATE_MAX_RESULT_CHARS,
      requestResultChars: settings.TOOLGATE_MAX_REQUEST_RESULT_CHARS,
    },
  };
}

function createRunEngine(
  settings: Settings,
  logger: Logger,
  { ports }: PolicyLink,
  store: RunStore,
  audit: BatchedAudit,
  tools: ToolRuntime,
  models: ModelGateway,
  observer: RunObserver,
): RunEngine {
  const limits = {
    maxRounds: settings.TOOLGATE_MAX_ROUNDS,
    maxCallsPerRound: settings.TOOLGATE_MAX_CALLS_PER_ROUND,
    leaseMs: settings.TOOLGATE_LEASE_SECONDS * 1000,
    maxWaitMs: settings.TOOLGATE_MAX_WAIT_SECONDS * 1000,
  };
  return new RunEngine({ store, notices: ports.notices, audit, tools, models, observer, logger, limits });
}
