export interface ToolFilter {
  tool_names?: string[];
  read_only?: boolean;
}

/** The `mcp` entry in a chat completion's `tools`. It can narrow the tenant's policy, never widen it. */
export interface McpToolOptions {
  /** Unique in the request: letters, digits, `_` and `-`. The model sees `{server_label}__{tool}`. */
  server_label: string;
  /** Required unless the label is a registered source. */
  server_url?: string;
  /** Put in front of each tool's description. */
  server_description?: string;
  /** Sent with every discovery and call. They never override a stored header. */
  headers?: Record<string, string>;
  /** A bearer token. */
  authorization?: string;
  /** Absent or null: all that policy allows. `[]`: none. */
  allowed_tools?: string[] | ToolFilter | null;
  /** The calls that wait for an approver. Default: `never`. */
  require_approval?: 'always' | 'never' | { always?: ToolFilter; never?: ToolFilter };
  /** If discovery fails, go on without this server and warn. */
  optional?: boolean;
  /** Accept no older tool list than this; 0 lists afresh. */
  discovery_ttl_seconds?: number;
}

/** What the `openai` package's types accept in `tools`. Pass it on unread: at run time it is the `mcp` entry. */
export interface ChatCompletionTool {
  type: 'function';
  function: { name: string };
}

export interface CallSummary {
  id: string;
  source: string;
  tool: string;
  decision: 'allowed' | 'denied' | 'pending' | 'approved' | 'rejected' | 'expired';
  outcome: 'ok' | 'tool_error' | 'failed' | 'unknown' | 'not_run' | 'input_required';
}

/** A source's question to the user. Only a request with the header `x-toolgate-elicitation` is given any. */
export type Question = {
  id: string;
  call_id: string;
  source: string;
  tool: string;
  message: string;
  expires_at: string;
} & ({ mode: 'form'; requested_schema: Record<string, unknown> } | { mode: 'url'; url: string });

/** `content` has the fields of a form. */
export type Answer = { action: 'accept'; content?: Record<string, unknown> } | { action: 'decline' | 'cancel' };

/** What `answerQuestion` needs of the official OpenAI or Anthropic client. */
export interface ApiClient {
  baseURL: string;
  post(path: string, options: { body: Answer }): PromiseLike<unknown>;
}

/** The `toolgate` field of a reply that involved MCP. */
export interface RunSummary<Message = unknown> {
  run_id: string;
  status: 'completed' | 'awaiting_approval' | 'awaiting_input' | 'round_limit';
  calls: CallSummary[];
  approvals: { id: string; call_id: string }[];
  /** Absent if no source waits for the user. */
  questions?: Question[];
  warnings: string[];
  /** The hidden rounds, when the request had the header `x-toolgate-include: messages`. */
  messages?: Message[];
}

/** Makes an `mcp` entry that the `openai` package's types let into `tools`. */
export function mcpTool(options: McpToolOptions): ChatCompletionTool {
  return { ...options, type: 'mcp' } as unknown as ChatCompletionTool;
}

/** Reads the `toolgate` field of a reply, or of the last chunk of a stream that has a choice. */
export function runSummary<Message = unknown>(reply: object): RunSummary<Message> | undefined {
  return (reply as { toolgate?: RunSummary<Message> }).toolgate;
}

/** Stores the user's answer, with the client's own key and address. It reaches the source when the run goes on. */
export async function answerQuestion(client: ApiClient, id: string, answer: Answer): Promise<void> {
  // OpenAI's base URL ends in the version, and Anthropic's does not.
  const version = /\/v1\/?$/.test(client.baseURL) ? '' : '/v1';
  await client.post(`${version}/questions/${encodeURIComponent(id)}/answer`, { body: answer });
}
