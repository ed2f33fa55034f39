import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import type { JsonObject } from '@toolgate/exact-json';
import type { Deadline } from '../deadline';
import { Inbox } from '../inbox';
import type { Wire, WireRequest } from '../wire';
import type { Command } from './commands';

/** All that a process inherits from the gateway's environment. */
const INHERITED = ['HOME', 'LANG', 'LOGNAME', 'PATH', 'SHELL', 'TERM', 'TMPDIR', 'USER'];
const TERMINATE_AFTER_MS = 500;
const KILL_AFTER_MS = 2000;
const STDERR_KEPT = 64 * 1024;

/** Told when a process has ended unasked. `stderr` is the end of its output, not masked. */
export type ExitListener = (reason: string, stderr: string) => void;

/** A child process that speaks one JSON-RPC message a line. */
export class StdioWire implements Wire {
  readonly stateful = true;
  onMessage: Wire['onMessage'] = () => undefined;
  private readonly inbox: Inbox;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly gone: Promise<void>;
  private partialLine = '';
  private stderr = '';

  constructor(
    { name, command, args, env, cwd }: Command,
    private readonly maxBytes: number,
    onExit: ExitListener,
  ) {
    this.inbox = new Inbox(maxBytes, (message) => this.onMessage(message, null));
    const inherited = Object.fromEntries(INHERITED.map((variable) => [variable, process.env[variable]]));
    // In a process group of its own, a launcher such as npx is stopped together with the server that it started.
    this.child = spawn(command, args, { cwd, env: { ...inherited, ...env }, detached: true });
    this.gone = new Promise<string>((resolve) => {
      this.child.on('error', (error: NodeJS.ErrnoException) => resolve(`could not be started (${error.code})`));
      this.child.once('close', (code, signal) =>
        resolve(signal ? `was ended by ${signal}` : `exited with code ${code}`),
      );
    }).then((reason) => {
      if (!this.closed) onExit(reason, this.stderr);
      this.inbox.end('unreachable', `The command '${name}' ${reason}.`);
    });
    const { stdin, stdout, stderr } = this.child;
    // A write to a process that has died is reported through its exit.
    stdin.on('error', () => undefined);
    stdout.setEncoding('utf8').on('data', (text: string) => this.read(text));
    stderr.setEncoding('utf8').on('data', (text: string) => (this.stderr = (this.stderr + text).slice(-STDERR_KEPT)));
    this.child.once('exit', () => {
      this.signalGroup('SIGKILL');
      // A descendant outside the group may hold the pipes open.
      setTimeout(() => [stdout, stderr].forEach((pipe) => pipe.destroy()), TERMINATE_AFTER_MS).unref();
    });
  }

  get closed(): boolean {
    return this.inbox.ended;
  }

  request(request: WireRequest): Promise<JsonObject> {
    return this.inbox.expect(request, async () => {
      const { deadline } = request;
      deadline.check();
      if (this.child.stdin.writableLength > this.maxBytes) {
        throw deadline.failure('unreachable', 'The server has stopped reading its input.', 'not_sent');
      }
      await request.beforeSend?.();
      // `beforeSend` may have waited, so check the deadline again.
      deadline.check();
      this.child.stdin.write(`${request.text}\n`);
    });
  }

  async post(text: string, deadline: Deadline): Promise<void> {
    if (this.child.stdin.writableLength > this.maxBytes) return;
    await deadline.wait(new Promise((resolve) => this.child.stdin.write(`${text}\n`, resolve)), 'not_sent');
  }

  async close(): Promise<void> {
    this.inbox.end('unreachable', 'The server was stopped.');
    this.child.stdin.end();
    const timers = [
      setTimeout(() => this.signalGroup('SIGTERM'), TERMINATE_AFTER_MS),
      setTimeout(() => this.signalGroup('SIGKILL'), KILL_AFTER_MS),
    ];
    await this.gone;
    timers.forEach(clearTimeout);
  }

  private read(text: string): void {
    if (this.closed) return;
    const lines = text.split('\n');
    lines[0] = this.partialLine + lines[0];
    this.partialLine = lines.pop() ?? '';
    for (const line of lines) this.inbox.accept(line);
    if (this.partialLine.length > this.maxBytes) this.inbox.overflow();
    this.inbox.count(text.length);
    if (this.closed) void this.close();
  }

  private signalGroup(signal: NodeJS.Signals): void {
    try {
      if (this.child.pid !== undefined) process.kill(-this.child.pid, signal);
    } catch {
      // The group has ended, or this system has no groups.
      this.child.kill(signal);
    }
  }
}
