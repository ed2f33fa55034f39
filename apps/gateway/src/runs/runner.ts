import { hash } from 'node:crypto';
import { Inject, Injectable } from '@nestjs/common';
import { invalidField } from '@toolgate/contracts';
import { canonicalJson } from '@toolgate/exact-json';
import { pickProvider } from '@toolgate/providers';
import type { Exchange } from '../http/exchange';
import type { Services } from '../open-services';
import type { Settings } from '../settings';
import { SERVICES, SETTINGS } from '../tokens';
import { callContext } from './call-context';
import { scopeOf } from './caller-of';
import { Journal } from './journal';
import { Run } from './run';
import { readRunHeaders } from './run-headers';
import type { RunListener, RunOutcome, RunRequest } from './run-request';

/** The one way from a model API to the loop. */
@Injectable()
export class Runner {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(SERVICES) private readonly services: Services,
  ) {}

  async run(exchange: Exchange, request: RunRequest, listener: RunListener): Promise<RunOutcome> {
    const { services, settings } = this;
    const excess = request.sources[settings.TOOLGATE_MAX_SOURCES];
    if (excess) {
      const list = excess.param.replace(/\[\d+\]$/, '');
      throw invalidField(list, `at most ${settings.TOOLGATE_MAX_SOURCES} MCP servers (TOOLGATE_MAX_SOURCES)`);
    }
    const context = callContext(exchange, request.api, request.asserted);
    const headers = readRunHeaders(exchange, settings.TOOLGATE_MAX_WAIT_SECONDS);
    const provider = pickProvider(exchange.grant.snapshot, request.model.model);
    const journal = new Journal(exchange.runId, {
      store: services.plane.runs,
      scope: scopeOf(exchange, context),
      leaseMs: settings.TOOLGATE_LEASE_SECONDS * 1000,
      headers,
      signal: exchange.signal,
      digest: () => hash('sha256', canonicalJson([request.api, request.identity()])),
    });
    const mayWait = (): number => exchange.mayWaitUntil(headers.waitUntil);

    try {
      await journal.open().finally(() => (exchange.runId = journal.runId));
      return await new Run({
        services,
        settings,
        exchange,
        request,
        listener,
        provider,
        context,
        journal,
        mayWait,
      }).perform();
    } catch (error) {
      const waits = [...journal.state.calls.values()].some(({ state }) => state.state === 'held');
      // If this fails too, the lease runs out by itself.
      await journal.release(waits ? 'awaiting_approval' : 'interrupted').catch(() => undefined);
      throw error;
    }
  }
}
