import type { SourcePolicy } from '@toolgate/contracts';
import { itemName, itemVisibility, type ItemKind } from '@toolgate/decision';
import { isJsonObject, type Json, type JsonObject } from '@toolgate/exact-json';
import { qualifiedName } from '@toolgate/naming';
import type { Policy } from '@toolgate/tool-call';

const PREFIXED_URI = /^toolgate:\/\/([\w-]+)\/(.+)$/s;

/** A resource or a prompt, under its server's own URI or name. */
export interface Address {
  readonly kind: ItemKind;
  readonly label: string;
  readonly own: string;
}

/** How one URL of the endpoint names resources and prompts. Over all sources, each name begins with its source's label. */
export class ItemAddresses {
  /** @param only The one source that the URL serves, whose items keep their own names. */
  constructor(
    private readonly policy: Policy,
    private readonly only: string | null,
  ) {}

  /** What the client calls it. The URI may be a template. */
  nameOf({ kind, label, own }: Address): string {
    if (this.only !== null) return own;
    return kind === 'prompt' ? qualifiedName(label, own) : `toolgate://${label}/${own}`;
  }

  /** Undefined if the name does not tell a source. Of two labels that fit a prompt's name, the longer has it. */
  find(kind: ItemKind, name: string): Address | undefined {
    if (this.only !== null) return { kind, label: this.only, own: name };
    if (kind === 'resource') {
      const [, label, own] = PREFIXED_URI.exec(name) ?? [];
      return label && own ? { kind, label, own } : undefined;
    }
    const [label] = this.policy.snapshot.sources
      .map((source) => source.label)
      .filter((candidate) => name.startsWith(qualifiedName(candidate, '')))
      .sort((a, b) => b.length - a.length);
    return label === undefined ? undefined : { kind, label, own: name.slice(qualifiedName(label, '').length) };
  }

  sourceOf(label: string): SourcePolicy | undefined {
    return this.policy.snapshot.sources.find((source) => source.label === label);
  }

  isVisible({ kind, label, own }: Address): boolean {
    const { snapshot, key } = this.policy;
    const source = this.sourceOf(label);
    return !!source && itemVisibility(snapshot, key, source, itemName(kind, own)).visible;
  }

  /**
   * A content block of the source `label`, with the URI under which the client can read its resource. A web address is
   * kept, since clients open those themselves, and so is a URI that the client could not read.
   */
  linked(label: string, block: JsonObject): JsonObject {
    const rewritten = (uri: Json | undefined): Json | undefined => {
      if (typeof uri !== 'string' || uri === '' || /^https?:/i.test(uri)) return uri;
      const address = { kind: 'resource', label, own: uri } as const;
      return this.isVisible(address) ? this.nameOf(address) : uri;
    };
    const { type, uri, resource } = block;
    if (type === 'resource_link') return { ...block, uri: rewritten(uri) };
    return isJsonObject(resource) ? { ...block, resource: { ...resource, uri: rewritten(resource.uri) } } : block;
  }
}
