import { Injectable } from '@nestjs/common';
import { parseInput, type ProviderPolicy } from '@toolgate/contracts';
import { isJsonObject } from '@toolgate/exact-json';
import { findProvider } from '@toolgate/providers';
import { Admission } from '../../http/admission';
import type { HttpExchange } from '../../http/http-exchange';
import { Relay } from '../../http/relay';
import { Runner } from '../shared/runner';
import { messageEnvelopeSchema, parseMessageRequest } from './input/message-request';
import { needsRun } from './input/needs-run';
import { MessageStream } from './output/message-stream';
import { wholeMessage } from './output/whole-message';
import { relayHeaders, runHeaders } from './provider-headers';

@Injectable()
export class MessagesService {
  constructor(
    private readonly relay: Relay,
    private readonly admission: Admission,
    private readonly runner: Runner,
  ) {}

  answer(exchange: HttpExchange): Promise<void> {
    // Anthropic's clients read the request's id from this header.
    exchange.reply.raw.setHeader('request-id', exchange.id);
    return this.admission.admit(exchange, async () => {
      const body = exchange.readJson();
      const envelope = parseInput(messageEnvelopeSchema, body);
      const run = async (provider: ProviderPolicy | undefined): Promise<void> => {
        const request = parseMessageRequest(body, envelope, provider?.kind ?? 'anthropic', runHeaders(exchange));
        if (!request.model.stream) {
          return exchange.sendJson(wholeMessage(request, await this.runner.run(exchange, request, {})));
        }
        const stream = new MessageStream(exchange, request);
        stream.finish(await this.runner.run(exchange, request, stream));
      };

      // A finished run is replayed even if its model is gone, so an unknown one is for the engine to refuse.
      const provider = findProvider(exchange.policy, envelope.model);
      if (provider?.kind !== 'anthropic' || needsRun(exchange, envelope)) return run(provider);
      return this.relay.forward(exchange, {
        model: envelope.model,
        body,
        bytes: exchange.bytes,
        headers: relayHeaders(exchange),
        asserted: { user: isJsonObject(body.metadata) ? body.metadata.user_id : undefined },
        runInstead: run,
      });
    });
  }
}
