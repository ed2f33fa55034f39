import { ToolgateError } from '@toolgate/contracts';
import { stringifyJson, type Json } from '@toolgate/exact-json';
import type { HttpExchange } from '../../http/http-exchange';
import { readAccepted } from './media-types';

/** The calls under way on this replica, for `notifications/cancelled` to find. */
export class RunningCalls {
  private readonly byName = new Map<string, Set<HttpExchange>>();

  async during<T>(exchange: HttpExchange, id: Json | undefined, work: () => Promise<T>): Promise<T> {
    const name = nameOf(exchange, id);
    const alike = this.byName.get(name) ?? new Set();
    this.byName.set(name, alike.add(exchange));
    try {
      return await work();
    } finally {
      alike.delete(exchange);
      if (alike.size === 0) this.byName.delete(name);
    }
  }

  /** Clients that share a key may use the same request ids. If an id matches two calls, neither is cancelled. */
  cancel(notice: HttpExchange, id: Json | undefined): void {
    const [call, another] = this.byName.get(nameOf(notice, id)) ?? [];
    if (!call || another) return;
    call.abort(new ToolgateError('client_closed', 'The client cancelled the call.'));
    // A cancelled request gets no answer.
    if (call.stream || readAccepted(call.header('accept')).stream !== 'no') call.events.end();
    else call.openStream(202, {}).end();
  }
}

function nameOf(exchange: HttpExchange, id: Json | undefined): string {
  const sender = ['x-toolgate-user', 'x-toolgate-conversation', 'user-agent'].map((name) => exchange.header(name));
  const { snapshot, key, identity } = exchange.policy;
  const caller = [snapshot.tenant, key.id, identity?.issuer.name, identity?.user];
  return stringifyJson([caller, exchange.reply.request.params, sender, id]);
}
