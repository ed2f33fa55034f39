import { fork, type ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from '../harness';

export const CLIENTS = join(ROOT, 'apps/clients');
export const NODE_FLAGS = [...(process.env.TEST_NODE_FLAGS?.split(' ') ?? []), '--import', './src/loopback-only.js'];
const NO_TRACING = { OPENAI_AGENTS_DISABLE_TRACING: '1', LANGSMITH_TRACING: 'false' };

/** What the app has after a turn. A field is absent where its framework does not give it. */
export interface Reply {
  text?: string;
  /** The pieces in which a stream's text arrived. */
  chunks: string[];
  output?: unknown;
  refusal?: string;
  /** How many calls the framework asks its user about. */
  questions?: number;
  /** The header `x-toolgate-status`. */
  status?: string;
  /** Calls that the framework shows as failed. */
  toolErrors?: string[];
  agent?: string;
}

export interface Chat {
  say(text: string): Promise<Reply>;
  /** Answers the last reply's questions. */
  answer(approve: boolean): Promise<Reply>;
  stop(): Promise<void>;
}

/** The process in which the apps of apps/clients run, with an environment that holds no setting of the developer's. */
export class ClientHost {
  private readonly child: ChildProcess;
  private readonly waiting = new Map<number, (message: any) => void>();
  private lastId = 0;

  constructor() {
    this.child = fork('src/host.js', { cwd: CLIENTS, env: NO_TRACING, execArgv: NODE_FLAGS, silent: true });
    let printed = '';
    this.child.stdout!.resume();
    this.child.stderr!.on('data', (text) => (printed += text));
    this.child.on('message', (message: any) => this.waiting.get(message.id)!(message));
    this.child.on('close', () => {
      for (const finish of this.waiting.values()) finish({ thrown: { message: `The clients ended:\n${printed}` } });
    });
  }

  async open(setup: object): Promise<Chat> {
    const chat = ++this.lastId;
    await this.call(chat, 'open', setup);
    return {
      say: (text) => this.call(chat, 'say', text),
      answer: (approve) => this.call(chat, 'answer', approve),
      stop: () => this.call(chat, 'close'),
    };
  }

  stop(): void {
    this.child.kill();
  }

  private async call(chat: number, method: string, ...args: unknown[]): Promise<any> {
    const id = ++this.lastId;
    const { value, thrown } = await new Promise<any>((resolve) => {
      this.waiting.set(id, resolve);
      this.child.send({ id, chat, method, args }, (error) => error && resolve({ thrown: error }));
    });
    this.waiting.delete(id);
    if (thrown) throw Object.assign(new Error(thrown.message), thrown);
    return value;
  }
}
