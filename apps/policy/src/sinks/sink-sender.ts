import { Inject, Injectable } from '@nestjs/common';
import { exportLine, type ChainLink } from '@toolgate/audit-chain';
import { Egress, EgressError, retryAfterSeconds } from '@toolgate/egress';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { readHead, readLinks } from '../audit/log/read-chain';
import { ResourceSupport } from '../changes/resources/resource-support';
import { Cursors, type LeasedSink } from './cursors';
import { httpTransport } from './http-transport';
import { ocsfLine } from './ocsf-line';
import { otlpTransport } from './otlp-transport';
import { s3Transport } from './s3-transport';
import { Sinks, type SinkConfig } from './sinks';
import type { Batch, Refusal } from './transport';

const TRANSPORTS = { http: httpTransport, otlp: otlpTransport, s3: s3Transport };
const FORMATS = { jsonl: exportLine, ocsf: ocsfLine };

const BATCH_EVENTS = 500;
/** Of events as they are stored, not counting a batch's last. */
const BATCH_BYTES = 2 ** 19;
/** Each acknowledgement lets a batch that was made smaller grow by this factor. */
const REGROWTH = 1.1;
const TIMEOUT_MS = 10_000;
const MAX_ANSWER_BYTES = 2 ** 16;
const MAX_BACKOFF_SECONDS = 30;
const MAX_RETRY_AFTER_SECONDS = 300;

const sizeOf = (links: readonly ChainLink[]): number =>
  links.reduce((sum, { header, payload }) => sum + Buffer.byteLength(header) + Buffer.byteLength(payload ?? ''), 0);

/** Sends a leased sink its next batch, once, and records what came of it. */
@Injectable()
export class SinkSender {
  constructor(
    private readonly support: ResourceSupport,
    private readonly sinks: Sinks,
    private readonly cursors: Cursors,
    private readonly egress: Egress,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  /** Resolves to whether the next batch is due at once. */
  async send(sink: LeasedSink, signal: AbortSignal): Promise<boolean> {
    const { tenant, name, seq, failures } = sink;
    const { database } = this.support;
    const { config } = this.sinks.open(sink);
    const head = (await readHead(database, tenant)).seq;
    const through = Math.min(seq + BATCH_EVENTS, head);
    const bytes = sink.batch_bytes ?? BATCH_BYTES;
    const links = await readLinks(database, tenant, seq, through, undefined, bytes);
    const events = links.map((link) => ({ ...link, line: FORMATS[config.format](link) }));

    // There are none only if someone deleted them from the database. The copy then shows the gap, as an export does.
    const refusal = events.length > 0 ? await this.deliver(config, { tenant, events }, signal) : null;
    if (!refusal) {
      const last = links.at(-1)?.seq ?? through;
      const grown = Math.ceil(bytes * REGROWTH);
      const inSeconds = last < head ? 0 : config.interval_seconds;
      await this.cursors.advance(sink, last, { inSeconds, bytes: grown < BATCH_BYTES ? grown : null });
      return last < head;
    }
    if (refusal.tryFewer && links.length > 1) {
      await this.cursors.shrink(sink, Math.ceil(sizeOf(links.slice(0, -1)) / 2));
      return true;
    }
    const { problem, retrySeconds = 0 } = refusal;
    if (failures === 0) this.logger.warn({ tenant, sink: name, problem }, 'a sink failed and will be tried again');
    await this.cursors.fail(sink, problem, Math.max(Math.min(2 ** failures, MAX_BACKOFF_SECONDS), retrySeconds));
    return false;
  }

  private async deliver(
    config: SinkConfig,
    batch: Batch,
    signal: AbortSignal,
  ): Promise<(Refusal & { retrySeconds?: number }) | null> {
    const transport = TRANSPORTS[config.kind];
    const entries = await this.support.egressOf(batch.tenant);
    const request = await transport.request(config, batch);
    try {
      const response = await this.egress.request(
        { entries, setting: 'egress' },
        { ...request, signal, timeoutMs: TIMEOUT_MS, maxBytes: config.kind === 'http' ? Infinity : MAX_ANSWER_BYTES },
      );
      const refusal = await transport.refusal(response);
      const retrySeconds = Math.min(retryAfterSeconds(response), MAX_RETRY_AFTER_SECONDS);
      return refusal && { ...refusal, retrySeconds };
    } catch (error) {
      if (signal.aborted) return { problem: 'The policy app was stopping.' };
      if (error instanceof EgressError) return { problem: error.message };
      throw error;
    }
  }
}
