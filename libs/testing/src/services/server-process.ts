import { spawn, spawnSync, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { eventually } from '../eventually';

export interface ServerProcessOptions extends Pick<SpawnOptions, 'cwd' | 'env' | 'uid' | 'gid'> {
  command: string;
  args: readonly string[];
  /** Throws until the server is usable. `output` is what this start has printed. */
  ready(output: string): unknown;
  /** The signal on which the server ends in good order. Default: SIGTERM. */
  stopSignal?: NodeJS.Signals;
}

/** Waits on its standard input, which closes however the test process ends, and then ends the server. */
const WATCHDOG = 'read _; kill -s CONT $(pgrep -P "$1") "$1"; kill -s QUIT "$1"; sleep 2; kill -s KILL "$1"';
const MAX_OUTPUT_CHARS = 8_000_000;

/** A server that a test owns. It can be killed, paused and started again, and never outlives the test process. */
export class ServerProcess {
  /** Standard output and error of every start, in order of arrival. Only the end of a very long one is kept. */
  output = '';
  private child?: ChildProcess;
  private exited: Promise<number | null> = Promise.resolve(null);

  constructor(private readonly options: ServerProcessOptions) {}

  get pid(): number | undefined {
    return this.running ? this.child?.pid : undefined;
  }

  get running(): boolean {
    return this.child?.exitCode === null && this.child.signalCode === null;
  }

  /** Resolves once the server is ready. Rejects with its output if it exits first. */
  async start(): Promise<void> {
    const { command, args, cwd, env = process.env, uid, gid } = this.options;
    if (this.running) throw new Error(`${command} is already running`);
    const child = spawn(command, args, { cwd, env, uid, gid, stdio: ['ignore', 'pipe', 'pipe'] });
    await once(child, 'spawn');
    this.child = child;

    const watchdog = spawn('sh', ['-c', WATCHDOG, 'watchdog', String(child.pid)], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    child.once('exit', () => watchdog.kill('SIGKILL'));
    this.exited = new Promise((resolve) => child.once('close', resolve));

    let printed = '';
    let starting = true;
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        if (starting) printed += text;
        this.output += text;
        if (this.output.length > 2 * MAX_OUTPUT_CHARS) this.output = this.output.slice(-MAX_OUTPUT_CHARS);
      });
    }
    try {
      await eventually(() => this.running && this.options.ready(printed), { timeoutMs: 120_000 });
      if (!this.running) throw new Error('it exited');
    } catch (cause) {
      await this.kill();
      throw new Error(`${[command, ...args].join(' ')} did not start:\n${printed}`, { cause });
    } finally {
      starting = false;
    }
  }

  /** Ends it in good order and gives its exit code, or null if a signal ended it. */
  stop(signal: NodeJS.Signals = this.options.stopSignal ?? 'SIGTERM'): Promise<number | null> {
    this.resume();
    this.child?.kill(signal);
    return this.exited;
  }

  /** `kill -9`, of its children too. */
  async kill(): Promise<void> {
    this.signalFamily('STOP', 'KILL');
    await this.exited;
  }

  /** Freezes it: connections stay open and nothing answers. */
  pause(): void {
    this.signalFamily('STOP');
  }

  resume(): void {
    this.signalFamily('CONT');
  }

  /** Kills it if it runs, then starts it with the same arguments, and so on the same port with the same data. */
  async restart(): Promise<void> {
    await this.kill();
    await this.start();
  }

  /** Postgres puts each child in a session of its own, so a process group would not reach them. */
  private signalFamily(...signals: ('STOP' | 'CONT' | 'KILL')[]): void {
    if (!this.running) return;
    const script = signals.map((signal) => `kill -s ${signal} "$1" $(pgrep -P "$1")`).join('; ');
    spawnSync('sh', ['-c', script, 'signal', String(this.pid)]);
  }
}
