import { hash } from 'node:crypto';
import { INVALID_PARAMS } from '@modelcontextprotocol/server';
import { Inject, Injectable } from '@nestjs/common';
import { MAX_SUBSCRIPTIONS, ToolgateError } from '@toolgate/contracts';
import { exposesItems } from '@toolgate/decision';
import { canonicalJson, type JsonObject } from '@toolgate/exact-json';
import { LIST_KINDS } from '@toolgate/mcp-transport';
import { scopeOf } from '@toolgate/tool-call';
import { Admission } from '../../http/admission';
import type { HttpExchange } from '../../http/http-exchange';
import { TenantShares } from '../../http/tenant-shares';
import type { Settings } from '../../platform/settings';
import { SETTINGS } from '../../platform/tokens';
import { TenantLimits } from '../../policy-link/limits/tenant-limits';
import { POLICY_LINK, type PolicyLink } from '../../policy-link/policy-link';
import { ChangeStream, type Subscription } from './change-stream';
import { ItemRequests } from './item-requests';
import type { Message } from './read-message';
import { RpcError, rpcEvent } from './rpc-errors';
import { sessionIdOf } from './session-id';
import type { ToolRequest } from './tool-request';

const SUBSCRIPTION_ID = 'io.modelcontextprotocol/subscriptionId';

/** The clients that listen for changes on this replica, in either revision of MCP. */
@Injectable()
export class Listeners {
  /** Streams are counted apart from requests, so that idle clients cannot shut out calls. */
  private readonly shares: TenantShares;
  /** The streams of clients with a handshake, by `clientOf`. */
  private readonly streams = new Map<string, Set<ChangeStream>>();

  constructor(
    @Inject(SETTINGS) settings: Settings,
    @Inject(POLICY_LINK) private readonly link: PolicyLink,
    private readonly admission: Admission,
    private readonly limits: TenantLimits,
  ) {
    this.shares = new TenantShares({ requests: settings.TOOLGATE_MAX_OPEN_REQUESTS, bodyBytes: 0 });
    link.ports.notices.subscribe((notice) => {
      if (notice.type === 'subscriptions_changed')
        this.streams.get(notice.client)?.forEach((each) => each.reloadSoon());
    });
  }

  /** The GET stream of a client with a handshake. */
  async listen(request: ToolRequest, exchange: HttpExchange): Promise<void> {
    const client = clientOf(request, exchange);
    const subscriptions = async (): Promise<Subscription[]> => {
      const { snapshot, key } = request.policy;
      if (!request.sources().some((source) => exposesItems(key, source, 'resource'))) return [];
      return this.link.ports.subscriptions.renew({ tenant: snapshot.tenant, client });
    };
    const stream = new ChangeStream(request, exchange, { lists: LIST_KINDS, subscriptions });
    const alike = this.streams.get(client) ?? new Set();
    this.streams.set(client, alike.add(stream));
    try {
      await this.limits.countHandshake(exchange.policy);
      await this.serve(stream, exchange, ': listening\n\n', (method, params) => ({ method, params }));
      exchange.events.end();
    } finally {
      await stream.close();
      alike.delete(stream);
      if (alike.size === 0) this.streams.delete(client);
    }
  }

  /** `subscriptions/listen`. A resource that may not be subscribed to is left out of the acknowledgement. */
  async listenFor(request: ToolRequest, exchange: HttpExchange, message: Message, lastEvent: string): Promise<void> {
    const filter = message.params.notifications as JsonObject;
    const lists = LIST_KINDS.filter((kind) => filter[`${kind}ListChanged`] === true);
    const uris = [...new Set(filter.resourceSubscriptions as string[] | undefined)];
    if (uris.length > MAX_SUBSCRIPTIONS) throw tooMany();
    await this.limits.countHandshake(exchange.policy);
    const items = new ItemRequests(request, message, false, 'no');
    const admitted: Subscription[] = [];
    for (const uri of uris) {
      await this.admission.admit(exchange, async () => {
        try {
          admitted.push({ ...(await items.admitSubscription(uri)), uri });
        } catch (error) {
          if (!(error instanceof RpcError || (error instanceof ToolgateError && error.status === 424))) throw error;
        }
      });
    }

    const _meta = { [SUBSCRIPTION_ID]: message.envelope.id };
    const notice = (method: string, params?: JsonObject): object => ({ method, params: { ...params, _meta } });
    const notifications = {
      ...Object.fromEntries(lists.map((kind) => [`${kind}ListChanged`, true])),
      resourceSubscriptions: admitted.length > 0 ? admitted.map(({ uri }) => uri) : undefined,
    };
    const first = eventOf(notice('notifications/subscriptions/acknowledged', { notifications }));
    if (lists.length + admitted.length === 0) return exchange.events.end(first + lastEvent);
    const stream = new ChangeStream(request, exchange, { lists, subscriptions: () => Promise.resolve(admitted) });
    await this.serve(stream, exchange, first, notice).finally(() => stream.close());
    exchange.events.end(lastEvent);
  }

  /** `resources/subscribe`. The policy app keeps it, since the client's stream may be on any replica. */
  async subscribe(request: ToolRequest, exchange: HttpExchange, items: ItemRequests, uri: string): Promise<void> {
    const { label, own } = await items.admitSubscription(uri);
    const { tenant, user } = request.principal;
    const client = clientOf(request, exchange);
    if (!(await this.link.ports.subscriptions.add({ tenant, client, user, label, own, uri }))) throw tooMany();
    await this.reloadStreams(client);
  }

  async unsubscribe(request: ToolRequest, exchange: HttpExchange, uri: string): Promise<void> {
    const client = clientOf(request, exchange);
    await this.link.ports.subscriptions.remove({ tenant: request.principal.tenant, client, uri });
    await this.reloadStreams(client);
  }

  /** Where the stream is on this replica, the change holds by the time that the client is answered. */
  private async reloadStreams(client: string): Promise<void> {
    await Promise.all(Array.from(this.streams.get(client) ?? [], (stream) => stream.reload()));
  }

  private async serve(
    stream: ChangeStream,
    exchange: HttpExchange,
    firstEvent: string,
    notice: (method: string, params?: JsonObject) => object,
  ): Promise<void> {
    const share = this.shares.take(exchange.policy.snapshot.tenant);
    try {
      await stream.reload();
      exchange.share?.release();
      exchange.share = undefined;
      void exchange.events.write(firstEvent);
      await stream.run((method, params) => exchange.events.write(eventOf(notice(method, params))));
    } finally {
      share.release();
    }
  }
}

/** A session id alone joins nothing: the caller and the URL must be the same too. */
function clientOf({ principal }: ToolRequest, exchange: HttpExchange): string {
  const { label } = exchange.reply.request.params as { label?: string };
  return hash('sha256', canonicalJson([scopeOf(principal), label ?? null, sessionIdOf(exchange) ?? null]));
}

function eventOf(notice: object): string {
  return rpcEvent({ jsonrpc: '2.0', ...notice });
}

function tooMany(): RpcError {
  return new RpcError(INVALID_PARAMS, `A client may subscribe to ${MAX_SUBSCRIPTIONS} resources.`, 200);
}
