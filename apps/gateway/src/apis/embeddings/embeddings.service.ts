import { Injectable } from '@nestjs/common';
import { parseInput } from '@toolgate/contracts';
import { EMBEDDINGS_PATH } from '@toolgate/providers';
import { z } from 'zod';
import { Admission } from '../../http/admission';
import type { HttpExchange } from '../../http/http-exchange';
import { Relay } from '../../http/relay';

export const embeddingsEnvelopeSchema = z.object({ model: z.string().min(1).max(512) });

@Injectable()
export class EmbeddingsService {
  constructor(
    private readonly admission: Admission,
    private readonly relay: Relay,
  ) {}

  create(exchange: HttpExchange): Promise<void> {
    return this.admission.admit(exchange, async () => {
      const body = exchange.readJson();
      const { model } = parseInput(embeddingsEnvelopeSchema, body);
      await this.relay.forward(exchange, { model, path: EMBEDDINGS_PATH, body, bytes: exchange.bytes, asserted: body });
    });
  }
}
