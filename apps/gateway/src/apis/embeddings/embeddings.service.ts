import { Injectable } from '@nestjs/common';
import { invalidField, parseInput, ToolgateError, type ProviderPolicy } from '@toolgate/contracts';
import { EgressError } from '@toolgate/egress';
import type { JsonObject } from '@toolgate/exact-json';
import { pickProvider, Providers } from '@toolgate/providers';
import { z } from 'zod';
import { Admission } from '../../http/admission';
import type { HttpExchange } from '../../http/http-exchange';
import { Relay } from '../../http/relay';
import { RunObserver, type RoundFacts } from '../../platform/run-observer';
import { geminiEmbeddings } from './gemini-embeddings';

export const embeddingsEnvelopeSchema = z.object({ model: z.string().min(1).max(512) });

@Injectable()
export class EmbeddingsService {
  constructor(
    private readonly admission: Admission,
    private readonly relay: Relay,
    private readonly providers: Providers,
    private readonly observer: RunObserver,
  ) {}

  create(exchange: HttpExchange): Promise<void> {
    return this.admission.admit(exchange, async () => {
      const body = exchange.readJson();
      const { model } = parseInput(embeddingsEnvelopeSchema, body);
      const provider = pickProvider(exchange.policy.snapshot, model);
      if (provider.kind === 'anthropic') {
        throw invalidField('model', `its provider '${provider.name}' is of kind 'anthropic', which has no embeddings`);
      }
      if (provider.kind === 'google') return this.translate(exchange, provider, model, body);
      await this.relay.forward(provider, model, exchange, { path: '/embeddings', operation: 'embeddings' });
    });
  }

  private async translate(
    exchange: HttpExchange,
    provider: ProviderPolicy,
    model: string,
    body: JsonObject,
  ): Promise<void> {
    const target = { provider, allow: { entries: exchange.policy.snapshot.egress, setting: 'egress' } } as const;
    const ask = async (headers: Record<string, string> | undefined): Promise<RoundFacts> => {
      const list = await geminiEmbeddings(model, body, async (path, sent) => {
        const answer = await this.providers.relay({ ...target, path, body: sent, headers, signal: exchange.signal });
        return answer.text().catch((error: unknown) => {
          if (!(error instanceof EgressError)) throw error;
          throw new ToolgateError(
            'provider_error',
            `The answer of provider '${provider.name}' broke off: ${error.message}`,
          );
        });
      });
      exchange.sendJson(list);
      return { usage: { inputTokens: list.usage.prompt_tokens, outputTokens: 0 } };
    };
    await this.observer.round(exchange, provider, model, ask, 'embeddings');
  }
}
