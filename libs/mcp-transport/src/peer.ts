import type { Egress } from '@toolgate/egress';
import type { Logger } from '@toolgate/telemetry';
import { Breaker } from './breaker';
import type { Deadline } from './deadline';
import type { Elicitation } from './elicitation';
import { HttpLink } from './http/http-link';
import { negotiateStdio, Negotiator } from './negotiate';
import type { Offers } from './offers';
import type { OpenSessions } from './open-sessions';
import { httpSecrets, Secrets } from './secrets';
import type { Session, SessionOwner } from './session';
import type { Commands } from './stdio/commands';
import { StdioWire } from './stdio/stdio-wire';
import type { StdioTarget, Target } from './target';

/** A launcher such as npx may have to download the server first. Each caller still waits only for its own deadline. */
const PROCESS_START_MS = 60_000;
const STDERR_LOGGED = 2000;
/** A server may keep changing the names of its tools. Past this many, their counts start again. */
const MAX_TOOL_BREAKERS = 2000;

export interface PeerContext {
  egress: Egress;
  commands: Commands;
  maxResultBytes: number;
  connectTimeoutMs: number;
  breakerPauseMs: number;
  checkAfterIdleMs: number;
  sessions: OpenSessions;
  logger?: Logger;
}

/** What is remembered about one target between requests. */
export class Peer implements SessionOwner {
  readonly secrets: Secrets;
  readonly listingBreaker: Breaker;
  /** If the server issues no session id, one handshake serves every caller. */
  stateless: Session | null = null;
  /** How often the server has said that its tools changed. */
  changes = 0;
  refusesListening = false;
  slowToListen = false;
  revision: string | undefined;
  offers: Offers | undefined;
  private negotiator: Negotiator | undefined;
  private readonly toolBreakers = new Map<string, Breaker>();

  constructor(
    private readonly target: Target,
    private readonly context: PeerContext,
  ) {
    this.listingBreaker = new Breaker('listing', context.breakerPauseMs);
    this.secrets = new Secrets(
      target.kind === 'http'
        ? httpSecrets(target)
        : (context.commands.find(target.command, target.tenant)?.secrets ?? []),
    );
  }

  get elicitation(): Elicitation | undefined {
    return this.target.elicitation;
  }

  breakerOf(tool: string, subject: 'tool' | 'listing' = 'tool'): Breaker {
    let breaker = this.toolBreakers.get(tool);
    if (breaker) return breaker;
    if (this.toolBreakers.size >= MAX_TOOL_BREAKERS) this.toolBreakers.clear();
    this.toolBreakers.set(tool, (breaker = new Breaker(subject, this.context.breakerPauseMs)));
    return breaker;
  }

  async open(): Promise<Session> {
    const { target, context } = this;
    if (target.kind === 'stdio')
      return context.sessions.open(PROCESS_START_MS, (deadline) => this.start(target, deadline));
    const negotiator = (this.negotiator ??= new Negotiator(
      new HttpLink(context.egress, target, this.secrets, context.maxResultBytes),
      this,
    ));
    const session = await context.sessions.open(context.connectTimeoutMs, (deadline) => negotiator.open(deadline));
    if (!session.stateful) this.stateless = session;
    return session;
  }

  /** Whether a session has been unused for so long that it is checked before it is trusted with a call. */
  isIdle(session: Session): boolean {
    return session.stateful && session.overHttp && session.idleMs > this.context.checkAfterIdleMs;
  }

  end(session: Session): void {
    this.context.sessions.end(session);
  }

  toolsChanged(): void {
    this.changes++;
  }

  private async start({ tenant, command: name }: StdioTarget, deadline: Deadline): Promise<Session> {
    const { commands, maxResultBytes, logger } = this.context;
    const command = commands.find(name, tenant);
    if (!command) {
      const message = `The gateway's TOOLGATE_COMMANDS_FILE has no command '${name}' for this tenant.`;
      throw deadline.failure('denied', message, 'not_sent', undefined, 'address');
    }
    let wire: StdioWire;
    try {
      wire = new StdioWire(command, maxResultBytes, (reason, stderr) => {
        const tail = this.secrets.mask(stderr).slice(-STDERR_LOGGED);
        logger?.warn({ tenant, command: name, stderr: tail }, `A stdio server ${reason}`);
      });
    } catch (error) {
      const { code = 'no error code' } = error as NodeJS.ErrnoException;
      throw deadline.failure('unreachable', `The command '${name}' could not be started (${code}).`, 'not_sent');
    }
    return negotiateStdio(wire, this, deadline);
  }
}
