import { Injectable } from '@nestjs/common';
import { invalidField, parseInput } from '@toolgate/contracts';
import { pickProvider } from '@toolgate/providers';
import { HANDED_PREFIX } from '@toolgate/runs';
import { Admission } from '../../http/admission';
import type { HttpExchange } from '../../http/http-exchange';
import { Relay } from '../../http/relay';
import { Runner } from '../shared/runner';
import { chatCompletion } from './chat-completion';
import { chatEnvelopeSchema, isMcpEntry, parseChatRequest } from './chat-request';
import { ChatStream } from './chat-stream';

@Injectable()
export class ChatService {
  constructor(
    private readonly relay: Relay,
    private readonly admission: Admission,
    private readonly runner: Runner,
  ) {}

  answer(exchange: HttpExchange): Promise<void> {
    return this.admission.admit(exchange, async () => {
      const body = exchange.readJson();
      const envelope = parseInput(chatEnvelopeSchema, body);
      const involvesMcp = exchange.policy.key.attach.length > 0 || (envelope.tools?.some(isMcpEntry) ?? false);
      const withMessages = includesMessages(exchange);
      const run = async (): Promise<void> => {
        const { request, includeUsage } = parseChatRequest(body, envelope, involvesMcp);
        if (!request.model.stream) {
          return exchange.sendJson(chatCompletion(request, await this.runner.run(exchange, request, {}), withMessages));
        }
        const stream = new ChatStream(exchange, request.model, includeUsage);
        stream.finish(await this.runner.run(exchange, request, stream), withMessages);
      };

      const { model } = envelope;
      if (involvesMcp || needsJournal(exchange) || pickProvider(exchange.policy, model).kind !== 'openai') return run();
      return this.relay.forward(exchange, { model, body, bytes: exchange.bytes, asserted: body, runInstead: run });
    });
  }
}

function includesMessages(exchange: HttpExchange): boolean {
  const include = exchange.header('x-toolgate-include');
  if (include !== undefined && include !== 'messages') throw invalidField('x-toolgate-include', "must be 'messages'");
  return include !== undefined;
}

/** Whether a request without MCP still needs a run: to be replayed, or to have hidden rounds restored. */
function needsJournal(exchange: HttpExchange): boolean {
  return (
    exchange.header('idempotency-key') !== undefined ||
    exchange.header('x-toolgate-run') !== undefined ||
    exchange.bytes.includes(`"${HANDED_PREFIX}`)
  );
}
