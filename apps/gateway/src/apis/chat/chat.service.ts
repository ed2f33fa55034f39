import { Inject, Injectable } from '@nestjs/common';
import { invalidField, parseInput } from '@toolgate/contracts';
import { pickProvider } from '@toolgate/providers';
import { HANDED_PREFIX } from '@toolgate/runs';
import type { Services } from '../../app/open-services';
import type { Exchange } from '../../http/http-exchange';
import { Traffic } from '../../http/open-requests';
import { relay } from '../../http/relay';
import { SERVICES } from '../../platform/tokens';
import { Runner } from '../shared/runner';
import { chatCompletion } from './chat-completion';
import { chatEnvelopeSchema, isMcpEntry, parseChatRequest } from './chat-request';
import { ChatStream } from './chat-stream';

@Injectable()
export class ChatService {
  constructor(
    @Inject(SERVICES) private readonly services: Services,
    private readonly traffic: Traffic,
    private readonly runner: Runner,
  ) {}

  answer(exchange: Exchange): Promise<void> {
    return this.traffic.admit(exchange, async () => {
      const body = exchange.readJson();
      const envelope = parseInput(chatEnvelopeSchema, body);
      const involvesMcp = exchange.grant.key.attach.length > 0 || (envelope.tools?.some(isMcpEntry) ?? false);
      const withMessages = includesMessages(exchange);
      if (!involvesMcp && !needsJournal(exchange)) {
        const provider = pickProvider(exchange.grant.snapshot, envelope.model);
        if (provider.kind === 'openai') return relay(this.services, provider, envelope.model, exchange);
      }

      const { request, includeUsage } = parseChatRequest(body, envelope, involvesMcp);
      if (!request.model.stream) {
        return exchange.sendJson(chatCompletion(request, await this.runner.run(exchange, request, {}), withMessages));
      }
      const stream = new ChatStream(exchange, request.model, includeUsage);
      stream.finish(await this.runner.run(exchange, request, stream), withMessages);
    });
  }
}

function includesMessages(exchange: Exchange): boolean {
  const include = exchange.header('x-toolgate-include');
  if (include !== undefined && include !== 'messages') throw invalidField('x-toolgate-include', "must be 'messages'");
  return include !== undefined;
}

/** A request with no MCP entry still needs one to be replayed, or to have hidden rounds restored. */
function needsJournal(exchange: Exchange): boolean {
  return (
    exchange.header('idempotency-key') !== undefined ||
    exchange.header('x-toolgate-run') !== undefined ||
    exchange.bytes.includes(`"${HANDED_PREFIX}`)
  );
}
