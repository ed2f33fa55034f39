import { McpFailure } from './mcp-failure';
import { VERSION_UNSUPPORTED } from './rpc-failure';

/** What suggests that the server has lost the session: MCP's own signal, words about it or its handshake, or a code. */
type Evidence = 'certain' | 'session' | 'handshake' | 'code';

export interface Refusal {
  /** The HTTP status. Absent for a JSON-RPC error that came as an ordinary answer. */
  status?: number;
  /** The JSON-RPC code. */
  code: number | undefined;
  /** The error's message, or else the body. */
  words: string;
  /** Whether it is a JSON-RPC answer to the request, which the server has therefore read. */
  answered: boolean;
  inSession: boolean;
}

/** A failure that may mean that the server does not know our session or revision. `SessionChecks` finds out. */
export class SessionRefusal extends McpFailure {
  /**
   * @param form Equal for two requests that were refused in the same way.
   * @param mayHaveRun Whether it is a 5xx or a timeout, which says nothing of how far the request got.
   */
  constructor(
    failure: McpFailure,
    readonly evidence: Evidence,
    readonly form: string,
    readonly mayHaveRun: boolean,
  ) {
    super(failure.message, failure);
  }
}

const MAX_WORDS = 500;
const SESSION_WORDS = /session|no transport|transport not found|connection not established|protocol version/i;
/** "Invalid request parameters" is all that the Python SDK says to a request that comes before the handshake. */
const HANDSHAKE_WORDS = /initiali[sz]|^invalid request parameters$/i;
/** The codes with which a server that has read a request answers it. */
const REQUEST_ERRORS = new Set<number | undefined>([-32601, -32602, -32603]);
const SESSION_ERRORS = new Set<number | undefined>([-32001, -32002, -32005, -32006, -32600]);
/** These speak of one request, its size or its pace. */
const REQUEST_STATUSES = new Set([402, 403, 408, 413, 429, 499]);
/** A method's name, an id or a time. */
const PARTICULARS = /tools\/(call|list)|server\/discover|\bping\b|[\w-]*\d[\w-]*/g;

/** Gives `failure` as a `SessionRefusal` if a lost session could be its cause. */
export function suspectSession(failure: McpFailure, refusal: Refusal): McpFailure {
  const words = refusal.words.slice(0, MAX_WORDS);
  const evidence = evidenceIn({ ...refusal, words });
  if (!evidence) return failure;
  const { status = 200, code } = refusal;
  const form = `${status} ${code} ${words.replace(PARTICULARS, '')}`;
  return new SessionRefusal(failure, evidence, form, status >= 500 || failure.delivery === 'unknown');
}

function evidenceIn({ status, code, words, answered, inSession }: Refusal): Evidence | null {
  if (status === 400 && code === VERSION_UNSUPPORTED) return 'certain';
  if (status === 404 && inSession && !answered) return 'certain';
  if (HANDSHAKE_WORDS.test(words)) return 'handshake';
  // A server that had no sessions may have begun to demand one.
  if (SESSION_WORDS.test(words) && (inSession || status === 400)) return 'session';
  if (!inSession || (answered && REQUEST_ERRORS.has(code))) return null;
  return (status === undefined ? SESSION_ERRORS.has(code) : !REQUEST_STATUSES.has(status)) ? 'code' : null;
}
