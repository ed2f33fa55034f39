import { Inject, Injectable, type OnModuleDestroy } from '@nestjs/common';
import { invalidField } from '@toolgate/contracts';
import { RunEngine, type RunListener, type RunOutcome, type RunRequest } from '@toolgate/runs';
import type { Services } from '../../app/open-services';
import { principalOf } from '../../auth/authenticator';
import { callContext, type Assertions } from '../../auth/call-context';
import type { HttpExchange } from '../../http/http-exchange';
import type { Settings } from '../../platform/settings';
import { SERVICES, SETTINGS } from '../../platform/tokens';
import { readRunHeaders } from './run-headers';

/** A request of any model API, with what its body says about who acts. */
export interface ApiRequest extends RunRequest {
  readonly asserted: Assertions;
}

export function createRunEngine(settings: Settings, services: Services): RunEngine {
  const { plane, audit, tools, providers, observer, logger } = services;
  const limits = {
    maxRounds: settings.TOOLGATE_MAX_ROUNDS,
    maxCallsPerRound: settings.TOOLGATE_MAX_CALLS_PER_ROUND,
    leaseMs: settings.TOOLGATE_LEASE_SECONDS * 1000,
    maxWaitMs: settings.TOOLGATE_MAX_WAIT_SECONDS * 1000,
  };
  return new RunEngine({
    store: plane.runs,
    notices: plane.notices,
    audit,
    tools,
    providers,
    observer,
    logger,
    limits,
  });
}

/** Reads what the headers say about a run, and hands the request to the engine. */
@Injectable()
export class Runner implements OnModuleDestroy {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(SERVICES) private readonly services: Services,
    private readonly engine: RunEngine,
  ) {}

  run(exchange: HttpExchange, request: ApiRequest, listener: RunListener): Promise<RunOutcome> {
    const { settings } = this;
    const excess = request.sources[settings.TOOLGATE_MAX_SOURCES];
    if (excess) {
      const list = excess.param.replace(/\[\d+\]$/, '');
      throw invalidField(list, `at most ${settings.TOOLGATE_MAX_SOURCES} MCP servers (TOOLGATE_MAX_SOURCES)`);
    }
    const context = callContext(exchange, request.api, request.asserted);
    const options = { context, ...readRunHeaders(exchange, settings.TOOLGATE_MAX_WAIT_SECONDS) };
    const principal = principalOf(this.services.snapshots, exchange.policy, context.user);
    return this.engine.run(principal, request, options, exchange, listener);
  }

  onModuleDestroy(): Promise<void> {
    return this.engine.close();
  }
}
