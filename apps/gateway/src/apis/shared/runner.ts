import { Inject, Injectable } from '@nestjs/common';
import { invalidField } from '@toolgate/contracts';
import {
  RunEngine,
  type OfferedRound,
  type RunListener,
  type RunOptions,
  type RunOutcome,
  type RunRequest,
} from '@toolgate/runs';
import type { Principal } from '@toolgate/tool-call';
import { callContext, type Assertions } from '../../auth/call-context';
import type { HttpExchange } from '../../http/http-exchange';
import type { Settings } from '../../platform/settings';
import { SETTINGS } from '../../platform/tokens';
import { Principals } from './principals';
import { readElicitationHeader, readRunHeaders } from './run-headers';

/** A request of any model API, with what its body says about who acts. */
export interface ApiRequest extends RunRequest {
  readonly asserted: Assertions;
}

/** Reads what the headers say about a run, and hands the request to the engine. */
@Injectable()
export class Runner {
  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly principals: Principals,
    private readonly engine: RunEngine,
  ) {}

  run(exchange: HttpExchange, request: ApiRequest, listener: RunListener): Promise<RunOutcome> {
    const { principal, options } = this.read(exchange, request);
    return this.engine.run(principal, request, options, exchange, listener);
  }

  /** The conversation and the tools that a run of the request would begin with. */
  firstRound(exchange: HttpExchange, request: ApiRequest): Promise<OfferedRound> {
    const { principal, options } = this.read(exchange, request);
    return this.engine.firstRound(principal, request, options, exchange);
  }

  private read(exchange: HttpExchange, request: ApiRequest): { principal: Principal; options: RunOptions } {
    const { settings } = this;
    const excess = request.sources[settings.TOOLGATE_MAX_SOURCES];
    if (excess) {
      const list = excess.param.replace(/\[\d+\]$/, '');
      throw invalidField(list, `at most ${settings.TOOLGATE_MAX_SOURCES} MCP servers (TOOLGATE_MAX_SOURCES)`);
    }
    const context = callContext(exchange, request.api, request.asserted);
    const options = { context, ...readRunHeaders(exchange, settings.TOOLGATE_MAX_WAIT_SECONDS) };
    return { principal: this.principals.of(exchange, context.user, readElicitationHeader(exchange)), options };
  }
}
