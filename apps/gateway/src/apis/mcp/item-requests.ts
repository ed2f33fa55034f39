import { INVALID_PARAMS } from '@modelcontextprotocol/server';
import { ToolgateError } from '@toolgate/contracts';
import { exposesItems, keyReaches, matchesPattern, type ItemKind } from '@toolgate/decision';
import { isJsonObject, stringifyJson, type JsonObject } from '@toolgate/exact-json';
import type { ItemListMethod, ItemRequest } from '@toolgate/mcp-transport';
import { ITEM_LISTS, itemCall, type ItemListing } from '@toolgate/tool-call';
import type { Address } from './item-addresses';
import { itemResult, noSuchItem } from './item-result';
import type { Accepted } from './media-types';
import type { Message } from './read-message';
import { RpcError } from './rpc-errors';
import type { ToolRequest, ToolResult } from './tool-request';

const MAX_NAME_LENGTH = 8192;
const TEMPLATE_EXPRESSION = /\{([+#./;?&]?)([^{}]*)\}/g;

/** One request about an item, in the server's own terms. */
interface Asked {
  readonly address: Address;
  readonly method: ItemRequest['method'];
  /** For the server. */
  readonly params: JsonObject;
  /** What rules see as `args`. */
  readonly argumentsText: string;
  /** Turns the cleaned result into the client's. */
  readonly adapt?: (result: JsonObject) => JsonObject;
}

/** The requests about resources and prompts. All but the lists are guarded calls. */
export class ItemRequests {
  constructor(
    private readonly request: ToolRequest,
    private readonly message: Message,
    private readonly legacy: boolean,
    private readonly stream: Accepted['stream'],
  ) {}

  async list(method: ItemListMethod): Promise<ToolResult> {
    const { addresses } = this.request;
    const { kind, field, key } = ITEM_LISTS[method];
    const { items, warnings } = await this.listed(method, () => true);
    const entries = items.flatMap(({ label, entry }): JsonObject[] => {
      const name = addresses.nameOf({ kind, label, own: entry[key] as string });
      // A server cannot list a prompt under a name that leads to another source.
      return addresses.find(kind, name)?.label === label ? [{ ...entry, [key]: name }] : [];
    });
    return { [field]: entries, _meta: warnings.length > 0 ? { 'toolgate/warnings': [...warnings] } : undefined };
  }

  async read(): Promise<ToolResult> {
    const { addresses } = this.request;
    const asked = this.message.params.uri as string;
    const address = await this.resolve('resource', asked);
    const adapt = ({ contents }: JsonObject): JsonObject => ({
      contents: (contents as JsonObject[]).flatMap((content) => {
        const part = { ...address, own: content.uri as string };
        if (hrefOf(part.own) === hrefOf(address.own)) return { ...content, uri: asked };
        // A folder's contents may hold a resource that is hidden.
        return addresses.isVisible(part) ? { ...content, uri: addresses.nameOf(part) } : [];
      }),
    });
    return this.call(asked, { ...aboutResource(address, 'resources/read'), adapt });
  }

  async getPrompt(): Promise<ToolResult> {
    const { params, argumentsText } = this.message;
    const address = await this.resolve('prompt', params.name as string);
    const adapt = ({ messages }: JsonObject): JsonObject => ({
      messages: (messages as JsonObject[]).map(({ role, content }) => ({
        role,
        content: this.request.addresses.linked(address.label, content as JsonObject),
      })),
    });
    const asked = { address, method: 'prompts/get', params: { name: address.own }, argumentsText, adapt } as const;
    return this.call(params.name as string, asked);
  }

  async complete(): Promise<ToolResult> {
    const { ref, argument, context } = this.message.params as { ref: JsonObject; argument: JsonObject } & JsonObject;
    const [kind, key] = ref.type === 'ref/prompt' ? (['prompt', 'name'] as const) : (['resource', 'uri'] as const);
    const address = await this.resolve(kind, ref[key] as string);
    const { name, value } = argument as { name: string; value: string };
    const earlier = (isJsonObject(context) && isJsonObject(context.arguments) && context.arguments) || undefined;
    const withValue = (chosen: string): JsonObject => ({ ...earlier, [name]: chosen });
    const uriWith = (chosen: string): string => expand(address.own, withValue(chosen));
    const withoutHidden = ({ completion }: JsonObject): JsonObject => {
      const { values, total, hasMore } = completion as { values: string[] } & JsonObject;
      const shown = values.filter((chosen) => this.request.addresses.isVisible({ ...address, own: uriWith(chosen) }));
      return { completion: { values: shown, total: shown.length === values.length ? total : undefined, hasMore } };
    };
    return this.call(ref[key] as string, {
      address,
      method: 'completion/complete',
      params: {
        ref: { type: ref.type, [key]: address.own },
        argument: { name, value },
        context: earlier && { arguments: earlier },
      },
      argumentsText: stringifyJson(kind === 'prompt' ? withValue(value) : { uri: uriWith(value) }),
      adapt: kind === 'resource' ? withoutHidden : undefined,
    });
  }

  /** Has policy and the server accept a subscription, or throws. The stream that listens is what keeps it. */
  async admitSubscription(uri: string): Promise<Address> {
    const address = await this.resolve('resource', uri);
    await this.call(uri, aboutResource(address, 'resources/subscribe'));
    return address;
  }

  private call(name: string, { address, method, params, argumentsText, adapt }: Asked): Promise<ToolResult> {
    const { request, message, legacy } = this;
    const { kind, label, own } = address;
    const missing = noSuchItem(kind, name, legacy);
    return request.call({ ...message, argumentsText }, legacy, this.stream, {
      label,
      item: itemCall(kind, own, method, params),
      resultOf(state) {
        if (!request.addresses.isVisible(address)) throw missing;
        const result = itemResult(state, kind, missing);
        return { ...result, ...adapt?.(result) };
      },
    });
  }

  /** Its source is one that the key reaches. The item may be hidden, so that the guarded call refuses and logs it. */
  private async resolve(kind: ItemKind, name: string): Promise<Address> {
    if (name.length > MAX_NAME_LENGTH) {
      throw new RpcError(INVALID_PARAMS, `A URI or a prompt's name may have ${MAX_NAME_LENGTH} characters.`, 200);
    }
    const { addresses, policy } = this.request;
    const address = addresses.find(kind, name) ?? (kind === 'resource' ? await this.ownerOf(name) : undefined);
    if (address && addresses.sourceOf(address.label) && keyReaches(policy.key, address.label)) return address;
    throw noSuchItem(kind, name, this.legacy);
  }

  /** A server's own URI, as its text may quote it, leads to the one source that lists it or a template for it. */
  private async ownerOf(own: string): Promise<Address | undefined> {
    const { addresses } = this.request;
    const at = (label: string): Address => ({ kind: 'resource', label, own });
    const mayHave = (label: string): boolean => addresses.isVisible(at(label));
    const [resources, templates] = await Promise.all([
      this.listed('resources/list', mayHave),
      this.listed('resources/templates/list', mayHave),
    ]);
    const fits = ({ uriTemplate }: JsonObject): boolean =>
      matchesPattern((uriTemplate as string).replace(TEMPLATE_EXPRESSION, '*'), own);
    const listing = resources.items.filter(({ entry }) => entry.uri === own);
    const found = listing.length > 0 ? listing : templates.items.filter(({ entry }) => fits(entry));
    const [label, ...others] = new Set(found.map((item) => item.label));
    if (label === undefined || others.length === 0) return label === undefined ? undefined : at(label);
    const names = [label, ...others].map((each) => addresses.nameOf(at(each))).join(' or ');
    throw new RpcError(INVALID_PARAMS, `Several sources have this resource. Ask for ${names}.`, 200);
  }

  private async listed(method: ItemListMethod, wanted: (label: string) => boolean): Promise<ItemListing> {
    const { request } = this;
    const { kind } = ITEM_LISTS[method];
    try {
      return await request
        .items((source) => exposesItems(request.policy.key, source, kind) && wanted(source.label))
        .list(method);
    } catch (error) {
      if (!(error instanceof ToolgateError) || !error.connectUrl) throw error;
      return { items: [], warnings: [error.message] };
    }
  }
}

/** Servers answer with the URI as their parser spells it. */
function hrefOf(uri: string): string {
  return URL.parse(uri)?.href ?? uri;
}

function aboutResource(address: Address, method: Asked['method']): Asked {
  const params = { uri: address.own };
  return { address, method, params, argumentsText: stringifyJson(params) };
}

/** A URI template with the values that are known. They are not escaped, so that a pattern on a path sees their slashes. */
function expand(template: string, values: JsonObject): string {
  return template.replace(TEMPLATE_EXPRESSION, (whole, operator: string, list: string) => {
    const names = list.split(',').map((name) => name.replace(/\*$|:\d+$/, ''));
    const known = names.filter((name) => typeof values[name] === 'string');
    if (known.length === 0) return whole;
    const named = /[?&;]/.test(operator);
    const parts = known.map((name) => (named ? `${name}=` : '') + (values[name] as string));
    const separator = operator === '?' ? '&' : /[./;&]/.test(operator) ? operator : ',';
    return operator.replace('+', '') + parts.join(separator);
  });
}
