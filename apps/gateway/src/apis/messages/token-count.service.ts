import { Injectable } from '@nestjs/common';
import { parseInput, type ProviderPolicy } from '@toolgate/contracts';
import { stringifyJson, type JsonObject } from '@toolgate/exact-json';
import { estimateTokens, pickProvider, ProviderError } from '@toolgate/providers';
import { Admission } from '../../http/admission';
import type { HttpExchange } from '../../http/http-exchange';
import { Relay } from '../../http/relay';
import { Runner } from '../shared/runner';
import { countableBody } from './input/countable-body';
import { messageEnvelopeSchema, parseMessageRequest } from './input/message-request';
import { needsRun } from './input/needs-run';
import { relayHeaders } from './provider-headers';

/** How a server that only imitates Anthropic says that it does not count. */
const NO_SUCH_ROUTE = [404, 405, 501];

@Injectable()
export class TokenCountService {
  constructor(
    private readonly relay: Relay,
    private readonly admission: Admission,
    private readonly runner: Runner,
  ) {}

  /** Counts a request's first round, with the MCP tools that it would be offered. No model answers and no tool runs. */
  count(exchange: HttpExchange): Promise<void> {
    exchange.reply.raw.setHeader('request-id', exchange.id);
    return this.admission.admit(exchange, async () => {
      const body = exchange.readJson();
      const envelope = parseInput(messageEnvelopeSchema, body);
      const provider = pickProvider(exchange.policy, envelope.model);
      const counts = provider.kind === 'anthropic';
      const plain = !needsRun(exchange, envelope);
      if (counts && plain && (await this.ask(provider, exchange, undefined, NO_SUCH_ROUTE))) return;

      const request = parseMessageRequest({ ...body, max_tokens: 1 }, envelope, provider.kind, {});
      const { tools, input } = await this.runner.firstRound(exchange, request);
      if (counts && !plain) {
        // The request is valid, so a 400 is about the rewriting, such as a schema that a run would have adapted.
        const rewritten = countableBody(body, envelope.messages, tools);
        if (await this.ask(provider, exchange, rewritten, [...NO_SUCH_ROUTE, 400])) return;
      }
      exchange.sendJson({ input_tokens: estimateTokens(input.turns, tools), context_management: null });
    });
  }

  /** Relays the provider's count. False if it refused with one of the `excused` statuses, and nothing has been sent. */
  private async ask(
    provider: ProviderPolicy,
    exchange: HttpExchange,
    rewritten: JsonObject | undefined,
    excused: readonly number[],
  ): Promise<boolean> {
    const body = rewritten && Buffer.from(stringifyJson(rewritten));
    try {
      await this.relay.count(provider, exchange, {
        path: '/messages/count_tokens',
        headers: relayHeaders(exchange),
        body,
      });
      return true;
    } catch (error) {
      if (error instanceof ProviderError && excused.includes(error.status)) return false;
      throw error;
    }
  }
}
