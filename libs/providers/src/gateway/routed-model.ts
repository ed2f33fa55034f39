import type { DeltaListener, ModelRequest, Round, RoundInput, ToolDefinition } from '@toolgate/conversation';
import type { Model, RoundOptions, SendRound } from '../model';
import { AdaptingModel } from '../refusals/adapting-model';
import { withRetries } from '../with-retries';
import { estimateTokens, textTokens } from './estimate-tokens';
import type { GatewayParts } from './gateway-parts';
import type { RoundSize } from './meter';
import type { ModelCaller, Route } from './ports';
import { answererOf, leadsTo, routesFor, type Routes } from './routes';
import { learnToolLimit } from './tool-limit';
import { HOLD_BACK_MS, tryInTurn } from './try-in-turn';

/** The model of a run. Each try of a round goes through the routes, starting with the one that answered last. */
export class RoutedModel implements Model {
  readonly warnings: readonly string[];
  private readonly routes: Routes;
  private readonly opened = new Map<Route, AdaptingModel>();
  private readonly send: SendRound;

  constructor(
    private readonly parts: GatewayParts,
    private readonly caller: ModelCaller,
    private readonly request: ModelRequest,
    private readonly tools: readonly ToolDefinition[],
  ) {
    const { onlyRoute } = caller.client;
    this.routes = onlyRoute ? [onlyRoute] : routesFor(caller.policy, request.model, request.fields);
    this.warnings = this.open(this.routes[0]).warnings;
    this.send = withRetries((input, options) => this.tryRoutes(input, options), parts.retries);
  }

  round(input: RoundInput, options: RoundOptions = {}): Promise<Round> {
    return this.send(input, { ...options, signal: this.caller.client.signal });
  }

  private tryRoutes(input: RoundInput, options: RoundOptions): Promise<Round> {
    const { caller, routes } = this;
    const listener = options.onDelta;
    let delivered = false;
    const onDelta: DeltaListener | undefined = listener && ((delta) => ((delivered = true), listener(delta)));
    const last = routes.find((route) => leadsTo(route, caller.client.answeredBy));
    return tryInTurn(caller, this.parts.observer, {
      routes: last ? [last, ...routes.filter((route) => route !== last)] : routes,
      attempt: (route) => this.attempt(route, input, { ...options, onDelta }),
      delivered: () => delivered,
    });
  }

  private async attempt(
    route: Route,
    input: RoundInput,
    { signal, onAccepted, onDelta }: RoundOptions,
  ): Promise<Round> {
    const { caller, request, routes } = this;
    const model = this.open(route);
    const size: RoundSize = {
      operation: 'chat',
      inputTokens: () => estimateTokens(input.turns, this.tools),
      maxOutputTokens: request.settings.maxOutputTokens,
      serviceTier: request.settings.serviceTier,
    };
    // A stream's head names who answers, so with more than one route it waits for the first output.
    const holdsBack = onDelta !== undefined && (routes.length > 1 || route.fallback);
    let timer: NodeJS.Timeout | undefined;
    const round = await this.parts.meter
      .round(caller, route, size, async (progress, headers) => {
        const whole = await model.round(input, {
          signal,
          headers,
          onAccepted() {
            progress.accepted = true;
            caller.client.answeredBy = answererOf(route);
            if (!holdsBack) onAccepted?.();
            else timer ??= setTimeout(() => onAccepted?.(), HOLD_BACK_MS);
          },
          onDelta:
            onDelta &&
            ((delta) => {
              if ('text' in delta) progress.outputTokens += textTokens(delta.text);
              return onDelta(delta);
            }),
        });
        if (!whole.usage) progress.outputTokens = estimateTokens([whole.turn], []);
        return whole;
      })
      .catch((error: unknown) => {
        learnToolLimit(route, error);
        throw error;
      })
      .finally(() => clearTimeout(timer));
    if (holdsBack) onAccepted?.();
    const own = route === routes[0] ? [] : model.warnings.filter((warning) => !this.warnings.includes(warning));
    return own.length > 0 ? { ...round, warnings: [...own, ...(round.warnings ?? [])] } : round;
  }

  private open(route: Route): AdaptingModel {
    const { caller, request, tools } = this;
    let model = this.opened.get(route);
    if (!model) {
      const upstream = this.parts.upstream(caller.policy, route.provider);
      this.opened.set(route, (model = new AdaptingModel(upstream, { ...request, model: route.model }, tools)));
    }
    return model;
  }
}
