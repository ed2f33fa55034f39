import { Server } from 'node:net';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Inject, Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import { requestSpanEnding, startRequestSpan } from '@toolgate/telemetry';
import type { FastifyReply } from 'fastify';
import type { Services } from '../app/open-services';
import type { Settings } from '../platform/settings';
import { SERVICES, SETTINGS } from '../platform/tokens';
import { countChunks } from './count-chunks';
import { HttpExchange } from './http-exchange';
import { SlotList } from './slot-list';
import { StartQueue } from './start-queue';
import { TenantShares, type Share } from './tenant-shares';

declare module 'fastify' {
  interface FastifyReply {
    /** Null before the key is known, and once the reply has closed. */
    share: Share | null;
    closed: boolean;
  }
}

/** How long a drain leaves idle connections open, since a last request may be on its way over one. */
const IDLE_GRACE_MS = 500;
/** How long requests that were cut off get to record their outcomes. */
const CUT_OFF_GRACE_MS = 5000;
const DRAIN_POLL_MS = 10;

/** The requests under way: it admits them, keeps their streams alive, reports them and drains them. */
@Injectable()
export class OpenRequests {
  draining = false;
  private readonly open = new SlotList<HttpExchange>();
  /** A run may work on after its client has left. */
  private working = 0;
  private readonly ticker: NodeJS.Timeout;
  private readonly shares: TenantShares;
  private readonly starts = new StartQueue((tenant) => this.services.storeBacklog.isLong(tenant));

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(SERVICES) private readonly services: Services,
  ) {
    this.shares = new TenantShares({
      requests: settings.TOOLGATE_MAX_OPEN_REQUESTS,
      bodyBytes: settings.TOOLGATE_MAX_OPEN_BODY_BYTES,
    });
    const stallMs = settings.TOOLGATE_CLIENT_TIMEOUT_SECONDS * 1000;
    const tick = (): void => this.open.forEach((exchange) => exchange.stream?.tick(stallMs));
    this.ticker = setInterval(tick, settings.TOOLGATE_KEEP_ALIVE_SECONDS * 500).unref();
    services.telemetry.metrics.gauge('http_requests_open', 'Requests under way', () => this.open.size);
  }

  begin(reply: FastifyReply): HttpExchange {
    const exchange = HttpExchange.of(reply);
    if (this.draining) exchange.makeLastOnConnection();
    const { tracing } = this.services.telemetry;
    if (tracing && !reply.request.routeOptions.config.open) exchange.span = startRequestSpan(tracing, reply.request);
    const leave = this.open.add(exchange);
    // A pipelined reply that is still waiting for the socket is not told when that closes.
    const queuedOn = reply.raw.socket ? undefined : reply.request.raw.socket;
    const onClose = (): void => {
      if (reply.closed) return;
      reply.closed = true;
      queuedOn?.off('close', onClose);
      leave();
      reply.share?.release();
      reply.share = null;
      if (!reply.raw.writableEnded) exchange.abort(clientLeft());
      this.report(exchange);
    };
    reply.raw.on('close', onClose);
    queuedOn?.setMaxListeners(0).on('close', onClose);
    return exchange;
  }

  /** Takes a place, and room for the declared body, from the tenant's share of this gateway. The body is still unread. */
  reserve(exchange: HttpExchange): void {
    const { reply } = exchange;
    if (reply.closed) throw clientLeft();
    reply.share = this.shares.take(exchange.policy.snapshot.tenant);
    const declared = Number(exchange.header('content-length') ?? 0);
    // A larger one gets a 413, which no retry would change.
    if (declared <= this.settings.TOOLGATE_MAX_BODY_BYTES) reply.share.addBytes(declared);
  }

  /** A body whose length was not declared is counted as it arrives. */
  countBody({ share, request }: FastifyReply, body: Readable): Promise<Readable> | undefined {
    if (!share || request.headers['transfer-encoding'] === undefined) return undefined;
    return countChunks(body, share, this.settings.TOOLGATE_MAX_BODY_BYTES);
  }

  /** Calls `start` when it is the turn of a request whose body has been read; with an error if its client has left. */
  schedule({ reply, policyIfAny }: HttpExchange, start: (error?: ToolgateError) => void): void {
    if (!policyIfAny) return start();
    this.starts.enter(policyIfAny.snapshot.tenant, () => start(reply.closed ? clientLeft() : undefined));
  }

  /** Does a request's work within its tenant's limits. */
  async admit(exchange: HttpExchange, work: () => Promise<void>): Promise<void> {
    this.working++;
    const { share } = exchange.reply;
    share?.hold();
    let leave: (() => void) | undefined;
    try {
      const { snapshot, key } = exchange.policy;
      const { requests_per_key_per_minute: perMinute, concurrent_runs: slots } = snapshot.limits;
      const { limiter } = this.services;
      const wait =
        perMinute && (await limiter.take(JSON.stringify(['requests', snapshot.tenant, key.name]), perMinute));
      if (wait)
        throw limited(`This key has used its ${perMinute} requests a minute (requests_per_key_per_minute)`, wait);
      if (slots) {
        leave = (await limiter.enter(JSON.stringify(['runs', snapshot.tenant]), slots)) ?? undefined;
        if (!leave) throw limited(`This tenant already has ${slots} runs under way (concurrent_runs)`, 1);
      }
      await work();
    } finally {
      leave?.();
      share?.release();
      this.working--;
    }
  }

  /** Resolves once no request is left. Those that outlast TOOLGATE_DRAIN_SECONDS are cut off with a 503. */
  async drain(server: Server): Promise<void> {
    this.draining = true;
    this.open.forEach((exchange) => exchange.makeLastOnConnection());
    // Unlike the HTTP server's own method, this one only stops accepting.
    Server.prototype.close.call(server);

    const connections = promisify(server.getConnections.bind(server));
    const idle = (): boolean => this.open.size === 0 && this.working === 0;
    let busyAt = performance.now();
    await until(async () => {
      const connected = (await connections()) > 0;
      if (!idle()) busyAt = performance.now();
      return idle() && (!connected || performance.now() - busyAt > IDLE_GRACE_MS);
    }, this.settings.TOOLGATE_DRAIN_SECONDS * 1000);
    this.open.forEach((exchange) => exchange.abort(new ToolgateError('shutting_down', 'The gateway is stopping.')));
    await until(idle, CUT_OFF_GRACE_MS);
    clearInterval(this.ticker);
  }

  private report({ id, runId, reply, policyIfAny, failure, startedAt, span }: HttpExchange): void {
    const { routeOptions, method } = reply.request;
    const status = failure?.status ?? (reply.raw.writableEnded ? reply.raw.statusCode : 499);
    const elapsedMs = performance.now() - startedAt;
    this.services.telemetry.metrics.request(method, routeOptions.url, status, elapsedMs / 1000);
    span?.end(
      requestSpanEnding(status, {
        'toolgate.request_id': id,
        'toolgate.run_id': runId,
        'toolgate.tenant': policyIfAny?.snapshot.tenant,
        'toolgate.error_code': failure?.code,
      }),
    );
    const level = status >= 500 ? 'error' : routeOptions.config.open ? 'debug' : 'info';
    this.services.logger[level](
      {
        request_id: id,
        run_id: runId,
        trace_id: span?.traceparent.split('-')[1],
        tenant: policyIfAny?.snapshot.tenant,
        key: policyIfAny?.key.name,
        method,
        route: routeOptions.url,
        status,
        code: failure?.code,
        err: status >= 500 ? failure : undefined,
        duration_ms: Math.round(elapsedMs),
      },
      'Request ended',
    );
  }
}

function clientLeft(): ToolgateError {
  return new ToolgateError('client_closed', 'The client left.');
}

function limited(message: string, retryAfterSeconds: number): ToolgateError {
  return new ToolgateError('rate_limited', `${message}.`, { retryAfterSeconds });
}

async function until(holds: () => boolean | Promise<boolean>, timeoutMs: number): Promise<void> {
  const deadline = performance.now() + timeoutMs;
  while (!(await holds()) && performance.now() < deadline) await sleep(DRAIN_POLL_MS);
}
