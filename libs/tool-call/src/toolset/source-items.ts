import { setTimeout as sleep } from 'node:timers/promises';
import { ToolgateError, type SourcePolicy } from '@toolgate/contracts';
import { itemName, itemVisibility } from '@toolgate/decision';
import type { Json, JsonObject } from '@toolgate/exact-json';
import { McpFailure, secretsOf, type Announcement, type ItemListMethod } from '@toolgate/mcp-transport';
import { ITEM_LISTS, readItemEntry } from '../content/item-entries';
import { cleanResult } from '../content/results';
import { throttleCpu } from '../content/throttle-cpu';
import type { Caller } from '../context/caller';
import type { ToolRuntime } from '../context/tool-runtime';
import { NotConnected } from '../sources/credentials/not-connected';
import { loadSources, type Remarks } from '../sources/load-sources';
import type { LoadedSource } from '../sources/loaded-source';
import { sessionKeyOf } from '../sources/session-key';
import { isMcpServer } from '../sources/source-driver';
import type { SourceRequest } from '../sources/source-request';

export interface ItemListing {
  /** Cleaned, under the servers' own URIs and names. */
  readonly items: readonly { readonly label: string; readonly entry: JsonObject }[];
  readonly warnings: readonly string[];
}

export interface SourcesWatch {
  /** False if a source could not be loaded, and is not listened to. */
  readonly complete: boolean;
  stop(): void;
}

/** How long a watch waits for its servers' streams, so that a change just after it is heard. */
const OPENING_MS = 2000;

/** The resources and prompts of registered sources, as one caller sees them. */
export class SourceItems {
  constructor(
    private readonly runtime: ToolRuntime,
    private readonly caller: Caller,
    private readonly requests: readonly SourceRequest[],
  ) {}

  /** An optional source that fails is left out with a warning. */
  async list(method: ItemListMethod): Promise<ItemListing> {
    const { sources, warnings } = await this.load();
    const of = async (loaded: LoadedSource): Promise<ItemListing['items']> => {
      const { label, optional } = loaded.request;
      try {
        const pages = await this.runtime.discovery.listItems(loaded.target, sessionKeyOf(loaded, this.caller), method);
        if (!pages) return [];
        warnings.push(...pages.warnings.map((warning) => `MCP server '${label}': ${warning}`));
        const entries = await throttleCpu(loaded.target.tenant, () => shownEntries(loaded, method, pages.entries));
        return entries.map((entry) => ({ label, entry }));
      } catch (error) {
        const failure = listingFailure(
          label,
          method,
          error instanceof NotConnected ? error.withLink(this.caller) : error,
        );
        if (!optional) throw failure;
        warnings.push(failure.message);
        return [];
      }
    };
    return { items: (await Promise.all(sources.map(of))).flat(), warnings };
  }

  /** Tells `listener` what the servers announce. `uris` gives the resources to subscribe to, by the source's label. */
  async watch(
    uris: (label: string) => readonly string[],
    listener: (label: string, announcement: Announcement) => void,
  ): Promise<SourcesWatch> {
    const { sources } = await this.load();
    const watches = sources
      .filter(({ source }) => isMcpServer(source))
      .map((loaded) =>
        this.runtime.connections.watch(loaded.target, sessionKeyOf(loaded, this.caller), uris(loaded.label), (heard) =>
          listener(loaded.label, heard),
        ),
      );
    await Promise.race([Promise.all(watches.map(({ opened }) => opened)), sleep(OPENING_MS, null, { ref: false })]);
    return { complete: sources.length === this.requests.length, stop: () => watches.forEach((watch) => watch.stop()) };
  }

  private async load(): Promise<{ sources: LoadedSource[]; warnings: string[] }> {
    const { runtime, caller, requests } = this;
    const remarks: Remarks = { warnings: [], unconnected: [] };
    const sources = await loadSources(runtime, caller, await caller.policy(), requests, [], remarks);
    return { sources, warnings: remarks.warnings };
  }
}

function shownEntries(
  { policy, source, target, label }: LoadedSource,
  method: ItemListMethod,
  listed: Json[],
): JsonObject[] {
  const { kind, key } = ITEM_LISTS[method];
  const registered = source as SourcePolicy;
  const shown = listed
    .map((entry) => readItemEntry(method, entry))
    .filter((entry) => entry !== undefined)
    .filter(
      (entry) => itemVisibility(policy.snapshot, policy.key, registered, itemName(kind, entry[key] as string)).visible,
    );
  // A resource's name and description are data, as a result is. Reading the list has bounded their size.
  const cleaning = { secrets: secretsOf(target), redact: registered.redact, label, untrusted: false };
  const room = { maxChars: Number.MAX_SAFE_INTEGER, maxFileBytes: 0 };
  const { structuredContent } = cleanResult({ structuredContent: shown }, { ...cleaning, ...room }).toMcp();
  if (!Array.isArray(structuredContent)) {
    throw new ToolgateError('discovery_failed', "The source's redact patterns could not be applied to the list.");
  }
  // Masking may have turned a number into text.
  return structuredContent.map((entry) => readItemEntry(method, entry)).filter((entry) => entry !== undefined);
}

/** Throws what is no failure of the source's. */
function listingFailure(label: string, method: ItemListMethod, error: unknown): ToolgateError {
  if (!(error instanceof McpFailure || (error instanceof ToolgateError && error.status === 424))) throw error;
  return new ToolgateError('discovery_failed', `MCP server '${label}' failed at ${method}. Reason: ${error.message}`);
}
