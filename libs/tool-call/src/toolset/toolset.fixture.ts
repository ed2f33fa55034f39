import type { ApprovalState, KeyPolicy, OutcomeEvent, Rule, Snapshot, SourcePolicy } from '@toolgate/contracts';
import { Discovery } from '@toolgate/discovery';
import { Egress } from '@toolgate/egress';
import { Connections } from '@toolgate/mcp-transport';
import { cleanUpAfterEach, startMcpServer, type ScriptedTool } from '@toolgate/testing';
import type { CallDecision, CallRecorder, Hold } from '../call/call';
import { CallMeta } from '../context/call-meta';
import type { Caller } from '../context/caller';
import { RunMemory } from '../context/run-memory';
import type { ToolRuntime } from '../context/tool-runtime';
import { openToolset } from './open-toolset';

type Written = Awaited<ReturnType<CallRecorder['recordDecision']>>;

const afterTest = cleanUpAfterEach();
const unused = () => Promise.reject(new Error('These tests do not use this port'));

const KEY: KeyPolicy = {
  id: 'key_1',
  name: 'bot',
  hash: '',
  tools: null,
  attach: [],
  context: {},
  require_user_token: false,
  expires_at: null,
};

export const rule = (name: string, effect: Rule['effect'], when: string): Rule => ({
  name,
  effect,
  when,
  tools: ['desk/refund'],
  message: null,
});

/** Keeps what it is told. `log` has one entry for each write and each `beforeSend`, in order. */
export class RecordingRecorder implements CallRecorder {
  readonly log: string[] = [];
  readonly decisions: CallDecision[] = [];
  readonly approvals: ApprovalState[] = [];
  readonly unsent: OutcomeEvent[] = [];
  /** The store's answer to a decision. A test replaces it to delay, refuse or fail the write. */
  commit: (decision: CallDecision) => Written | Promise<Written> = () => 'committed';

  async hold({ audience, digest, rules, event }: Hold): Promise<ApprovalState> {
    this.log.push('hold');
    const approval: ApprovalState = {
      id: `apr_${this.approvals.length + 1}`,
      audience,
      call_id: event.call_id,
      digest,
      rules,
      status: 'pending',
      approver: null,
      reason: null,
      spent: false,
      result: null,
    };
    this.approvals.push(approval);
    return approval;
  }

  async approval(id: string): Promise<ApprovalState | undefined> {
    return this.approvals.find((approval) => approval.id === id);
  }

  totals = unused;

  async replaceApproval(): Promise<void> {
    this.log.push('replaceApproval');
  }

  async recordDecision(decision: CallDecision): Promise<Written> {
    this.log.push(decision.event.nonce === null ? 'refusal' : 'intent');
    this.decisions.push(decision);
    return this.commit(decision);
  }

  beforeSend(): void {
    this.log.push('beforeSend');
  }

  recordOutcome({ outcome }: OutcomeEvent): void {
    this.log.push(`outcome ${outcome}`);
  }

  recordUnsent(event: OutcomeEvent): void {
    this.log.push('unsent');
    this.unsent.push(event);
  }
}

interface DeskOptions {
  rules?: Rule[];
  memory?: RunMemory;
  run?: ScriptedTool['run'];
}

/** A scripted server with the tool `refund(amount)`, registered as `desk`, and a toolset that is open on it. */
export async function startDesk({ rules = [], memory = new RunMemory(null), run }: DeskOptions = {}) {
  const inputSchema = { type: 'object', properties: { amount: { type: 'number' } } };
  const server = await startMcpServer({ tools: [{ name: 'refund', inputSchema, run }] });
  afterTest(() => server.stop());

  let snapshot = snapshotWith(deskAt(server.url), rules);
  const caller: Caller = {
    runId: 'run_1',
    model: 'stand-in',
    context: { user: null, callSource: 'test', conversation: null, metadata: {} },
    memory,
    policy: () => ({ snapshot, key: KEY }),
    prompt: () => null,
    transcript: async () => () => [],
  };
  const toolset = await openToolset(startRuntime(), caller, [{ label: 'desk', param: 'tools[0]' }]);
  afterTest(() => toolset.close());

  const setRules = (changed: Rule[]): void => {
    snapshot = { ...snapshot, revision: snapshot.revision + 1, rules: changed };
  };
  return { server, toolset, memory, setRules, recorder: new RecordingRecorder() };
}

function startRuntime(): ToolRuntime {
  const egress = new Egress();
  const connections = new Connections({ egress, maxResultBytes: 2 ** 20, connectTimeoutMs: 30_000 });
  afterTest(() => connections.close().then(() => egress.close()));
  return {
    connections,
    discovery: new Discovery({ connections, timeoutMs: 30_000, maxTools: 10 }),
    callMeta: new CallMeta({ contextKeys: unused }),
    feed: {
      reportCatalog: async ({ tools }) => ({
        pins: tools.map(({ fingerprint }) => fingerprint),
        known_tools: [],
        listing: null,
      }),
    },
    credentials: { accessToken: unused },
    limiter: { take: unused, enter: unused },
    limits: {
      argumentBytes: 10_000,
      callTimeoutMs: 30_000,
      callCeilingMs: 30_000,
      resultChars: 10_000,
      requestResultChars: 100_000,
      requestFileBytes: 100_000,
    },
  };
}

function snapshotWith(source: SourcePolicy, rules: Rule[]): Snapshot {
  return {
    version: 1,
    tenant: 'acme',
    revision: 1,
    egress: ['127.0.0.1'],
    inline_egress: [],
    limits: { requests_per_key_per_minute: null, calls_per_source_per_minute: null, concurrent_runs: null },
    record_prompts: false,
    keys: [KEY],
    providers: [],
    sources: [source],
    rules,
  };
}

function deskAt(url: string): SourcePolicy {
  return {
    label: 'desk',
    url,
    command: null,
    description: null,
    headers: {},
    oauth: false,
    allowed_tools: null,
    denied_tools: [],
    retry_safe_tools: [],
    transport: 'streamable-http',
    sse_message_path: null,
    session: 'run',
    discovery_ttl_seconds: null,
    timeout_seconds: null,
    generation: 1,
    pin: false,
    pins: null,
    known_tools: [],
    listing: null,
    untrusted: false,
    untrusted_tools: [],
    redact: [],
    mask: {},
    sign_context: false,
    meta_style: 'toolgate',
    hook_key: null,
  };
}
