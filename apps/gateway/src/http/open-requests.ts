import type { Server } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Inject, Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import { stopAccepting } from '@toolgate/server';
import { Metrics } from '@toolgate/telemetry';
import type { Settings } from '../platform/settings';
import { SETTINGS } from '../platform/tokens';
import type { HttpExchange } from './http-exchange';
import { RequestObserver } from './request-observer';
import { SlotList } from './slot-list';

/** How long a drain leaves idle connections open, since a last request may be on its way over one. */
const IDLE_GRACE_MS = 500;
/** How long requests that were cut off get to record their outcomes. */
const CUT_OFF_GRACE_MS = 5000;
const DRAIN_POLL_MS = 10;

/** The requests under way. It keeps their streams alive, notices when each ends, and waits for them at shutdown. */
@Injectable()
export class OpenRequests {
  draining = false;
  private readonly open = new SlotList<HttpExchange>();
  /** Counted apart from `open`, since a run may go on after its client has left. */
  private working = 0;
  private readonly ticker: NodeJS.Timeout;

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly observer: RequestObserver,
    metrics: Metrics,
  ) {
    const stallMs = settings.TOOLGATE_CLIENT_TIMEOUT_SECONDS * 1000;
    const tick = (): void => this.open.forEach((exchange) => exchange.stream?.tick(stallMs));
    this.ticker = setInterval(tick, settings.TOOLGATE_KEEP_ALIVE_SECONDS * 500).unref();
    metrics.gauge('http_requests_open', 'Requests under way', () => this.open.size);
  }

  /** Tracks a request until its reply closes. */
  add(exchange: HttpExchange): void {
    const { reply } = exchange;
    if (this.draining) exchange.makeLastOnConnection();
    this.observer.started(exchange);
    const remove = this.open.add(exchange);
    // A pipelined reply that is still waiting for the socket is not told when that closes.
    const queuedOn = reply.raw.socket ? undefined : reply.request.raw.socket;
    const onClose = (): void => {
      if (exchange.closed) return;
      queuedOn?.off('close', onClose);
      remove();
      exchange.markClosed();
      this.observer.ended(exchange);
    };
    reply.raw.on('close', onClose);
    queuedOn?.setMaxListeners(0).on('close', onClose);
  }

  /** A drain waits until each `workStarted` has had its `workEnded`. */
  workStarted(): void {
    this.working++;
  }

  workEnded(): void {
    this.working--;
  }

  /** Resolves once no request is left. Those that outlast TOOLGATE_DRAIN_SECONDS are cut off with a 503. */
  async drain(server: Server): Promise<void> {
    this.draining = true;
    this.open.forEach((exchange) => exchange.makeLastOnConnection());
    void stopAccepting(server);

    const connections = promisify(server.getConnections.bind(server));
    const idle = (): boolean => this.open.size === 0 && this.working === 0;
    let busyAt = performance.now();
    await until(async () => {
      const connected = (await connections()) > 0;
      if (!idle()) busyAt = performance.now();
      return !server.listening && idle() && (!connected || performance.now() - busyAt > IDLE_GRACE_MS);
    }, this.settings.TOOLGATE_DRAIN_SECONDS * 1000);
    this.open.forEach((exchange) => exchange.abort(new ToolgateError('shutting_down', 'The gateway is stopping.')));
    await until(idle, CUT_OFF_GRACE_MS);
    clearInterval(this.ticker);
  }
}

async function until(holds: () => boolean | Promise<boolean>, timeoutMs: number): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  while (!(await holds()) && performance.now() < deadline) await sleep(DRAIN_POLL_MS);
}
