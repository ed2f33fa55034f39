import type { ModelRequest, ToolDefinition } from '@toolgate/conversation';
import { chatRoundSender } from './chat/chat-round';
import { withSetting } from './hints/drop-hint';
import { fitHints } from './hints/fit-hints';
import { withStopSequences } from './hints/with-stop-sequences';
import { withAcceptedIds } from './history/accepted-ids';
import { inAcceptedOrder } from './history/message-order';
import { withoutReasoning } from './history/without-reasoning';
import type { SendRound } from './model';
import type { ProviderProfile } from './provider-profile';
import { responsesRoute } from './responses-route';
import { responsesRoundSender } from './responses/responses-round';
import { sdkRoundSender } from './sdk/sdk-round';
import { offerTools } from './tools/offer-tools';
import { withAcceptedNames } from './tools/rename-tools';
import { withToolCounts } from './tools/too-many-tools';
import type { Upstream } from './upstream';
import { withFormatApart } from './with-format-apart';
import { withPhases } from './with-phases';

/** All that decides how a request's rounds are written. A provider's refusal may change it. */
export interface Terms {
  readonly profile: ProviderProfile;
  readonly request: ModelRequest;
  readonly tools: readonly ToolDefinition[];
  /** Whether MCP tools have their schemas cut down to the few keywords that every provider knows. */
  readonly plainSchemas: boolean;
  /** How many turns, from the first, go without their reasoning. */
  readonly staleTurns: number;
}

export interface RoundSender {
  readonly send: SendRound;
  readonly warnings: readonly string[];
  /** The tools in the order in which they are sent, under their real names. */
  readonly tools: readonly ToolDefinition[];
  /** Whether a provider of kind `openai` is asked through its Responses API. */
  readonly rerouted: boolean;
}

/** Throws a 400 for too many tools, or for a field that the provider's kind cannot honour. */
export function roundSender(base: Upstream, terms: Terms): RoundSender {
  const { profile, staleTurns } = terms;
  const wanted = profile.responses === 'all' || (profile.responses === 'with-tools' && terms.tools.length > 0);
  const route = wanted && base.provider.kind === 'openai' ? responsesRoute(base.provider) : undefined;
  const upstream = base.with(profile, route?.provider);
  const { kind } = upstream.provider;

  const { tools, warnings } = offerTools(terms.tools, { kind, profile, plain: terms.plainSchemas });
  const asked = route?.model ? { ...terms.request, model: route.model } : terms.request;
  const { request, warnings: dropped } = fitHints(asked, kind, profile, tools.length > 0);
  const sendNamed = withAcceptedNames(tools, { kind, profile }, (offered) =>
    profile.format_with_tools || !request.settings.responseFormat || offered.length === 0
      ? dialectSender(upstream, request, offered)
      : withFormatApart(
          dialectSender(upstream, withSetting(request, 'responseFormat'), offered),
          dialectSender(upstream, request, []),
        ),
  );

  const order = { kind, dialect: request.dialect, profile };
  const send: SendRound = async ({ turns: given, toolChoice }, options) => {
    const fresh = staleTurns > 0 ? given.map((turn, at) => (at < staleTurns ? withoutReasoning(turn) : turn)) : given;
    const turns = inAcceptedOrder(profile.call_id ? withAcceptedIds(fresh, profile.call_id) : fresh, order);
    try {
      return await sendNamed({ turns, toolChoice }, options);
    } catch (error) {
      throw withToolCounts(upstream.explain(error, options.signal), tools);
    }
  };
  return { send, warnings: [...warnings, ...dropped], tools, rerouted: route !== undefined };
}

function dialectSender(upstream: Upstream, request: ModelRequest, tools: readonly ToolDefinition[]): SendRound {
  const { kind } = upstream.provider;
  if (kind === 'openai') return chatRoundSender(upstream, request, tools);
  const asWritten = upstream.address.profile.typed_tools || request.dialectOnly.length > 0;
  if (kind === 'openai-responses' && request.dialect === kind && asWritten) {
    return withPhases(responsesRoundSender(upstream, request, tools), request);
  }
  const send = sdkRoundSender(kind, upstream, request, tools);
  return kind === 'openai-responses' ? withStopSequences(withPhases(send, request), request.settings.stop ?? []) : send;
}
