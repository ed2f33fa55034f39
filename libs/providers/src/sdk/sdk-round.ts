import type { LanguageModelV3 } from '@ai-sdk/provider';
import { ToolgateError } from '@toolgate/contracts';
import type { Delta, Dialect, ModelRequest, ToolDefinition } from '@toolgate/conversation';
import { stringifyJson } from '@toolgate/exact-json';
import { cannotHonour } from '../cannot-honour';
import { warningsFor, type Hint } from '../hints/drop-hint';
import type { SendRound } from '../model';
import type { Upstream } from '../upstream';
import { wellFormed } from '../well-formed';
import { anthropicVendor } from './anthropic-vendor';
import { callSettings, withToolChoice, type CallSettings } from './call-settings';
import { HeldArguments } from './exact-arguments';
import { foldStream } from './fold-stream';
import { googleVendor } from './google-vendor';
import { responsesVendor } from './responses-vendor';
import { resultToRound } from './result-to-round';
import { SDK_BASE_URL, SdkWire } from './sdk-wire';
import { turnsToPrompt } from './turns-to-prompt';
import { unsupportedSettings } from './unsupported-settings';

const VENDORS = { anthropic: anthropicVendor, google: googleVendor, 'openai-responses': responsesVendor };

/** Rounds through an AI SDK provider package. Only its model is used: the `ai` package downloads URLs and logs. */
export function sdkRoundSender(
  kind: Exclude<Dialect, 'openai'>,
  upstream: Upstream,
  request: ModelRequest,
  tools: readonly ToolDefinition[],
): SendRound {
  const vendor = VENDORS[kind];
  const { profile } = upstream.address;
  const custom = tools.find(({ native }) => native?.dialect === 'openai' && native.value.type !== 'function');
  if (custom) throw cannotHonour('tools', kind, `'${custom.name}' is not a function.`);
  const warnings: string[] = [];
  const drop = (hint: Hint): void => void warnings.push(...warningsFor(request, hint));
  let common: CallSettings | undefined;
  const context = { request, profile, tools: new Map(tools.map((tool) => [tool.name, tool])) };
  const field = request.dialect === 'openai-responses' ? 'input' : 'messages';
  let vetted = false;

  return async ({ turns, toolChoice }, { signal, headers, onAccepted, onDelta }) => {
    const create = await vendor.load();
    const connect = (fetcher: typeof fetch): LanguageModelV3 =>
      create({ baseURL: SDK_BASE_URL, apiKey: 'none', fetch: fetcher }, request.model);
    const forced = toolChoice?.mode === 'required';
    common ??= callSettings(vendor, tools, { kind, request, profile, forced, drop });
    const settings = withToolChoice(common, toolChoice);
    const held = new HeldArguments();
    const failed = new AbortController();
    const wire = new SdkWire(upstream, vendor, {
      stream: request.stream,
      signal: signal ? AbortSignal.any([signal, failed.signal]) : failed.signal,
      headers: { ...(request.dialect === kind && request.headers), ...headers },
      writeBody: (body) => held.restore(wellFormed(stringifyJson(vendor.finishBody(body, context)))),
      onAccepted,
    });

    async function deliver(delta: Delta): Promise<void> {
      try {
        await onDelta?.(delta);
      } catch (error) {
        throw (wire.failure = error);
      }
    }

    try {
      if (!vetted) warnings.push(...(await unsupportedSettings(connect, settings, kind, request)));
      vetted = true;
      const call = { ...settings, prompt: turnsToPrompt(turns, { kind, images: profile.images, held, field }) };
      const model = connect(wire.fetch);
      const result = request.stream
        ? await foldStream((await model.doStream(call)).stream, deliver)
        : await model.doGenerate(call);
      const round = resultToRound(result, wire, upstream);
      const { refusal } = round.turn;
      if (refusal) await deliver({ type: 'other', native: { dialect: 'openai', value: { delta: { refusal } } } });
      return warnings.length > 0 ? { ...round, warnings } : round;
    } catch (error) {
      const cause: unknown = wire.failure ?? error;
      failed.abort();
      if (wire.failure !== undefined || error instanceof ToolgateError) throw cause;
      if (wire.requests > 0) throw upstream.fault(`sent an answer that is not of kind '${kind}'`);
      throw cannotHonour(vetted ? field : 'body', kind, (error as Error).message.slice(0, 300));
    }
  };
}
