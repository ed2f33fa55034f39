import { Inject, Injectable } from '@nestjs/common';
import {
  ruleListSchema,
  ToolgateError,
  type PageQuery,
  type SourceItem,
  type SourceItems,
  type SourcePolicy,
} from '@toolgate/contracts';
import { allowedItems, itemName, itemVisibility, type ItemKind } from '@toolgate/decision';
import { Discovery } from '@toolgate/discovery';
import { Egress } from '@toolgate/egress';
import { Connections, McpFailure, sourceTarget, type ItemListMethod, type Target } from '@toolgate/mcp-transport';
import { SETTINGS } from '@toolgate/server';
import { cleanServerText, ITEM_LISTS, readItemEntry } from '@toolgate/tool-call';
import { Database } from '../../platform/database/database';
import { notFound } from '../../platform/http/not-found';
import { cursorPosition, toPage } from '../../platform/http/paging';
import { SecretBox } from '../../platform/secrets/secret-box';
import type { Settings } from '../../platform/settings';
import { sourcePolicy } from '../open-source';
import { ListingTokens, type Asker } from './listing-tokens';

const METHODS: Record<ItemKind, ItemListMethod[]> = {
  resource: ['resources/list', 'resources/templates/list'],
  prompt: ['prompts/list'],
};
const ANY_KEY = { tools: null };

type Listed = Pick<SourceItem, 'name' | 'template' | 'title' | 'description'>;

/** A source's resources or prompts, as an operator asks for them. */
@Injectable()
export class ItemListings {
  constructor(
    private readonly database: Database,
    private readonly secretBox: SecretBox,
    private readonly egress: Egress,
    private readonly tokens: ListingTokens,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  async page(tenant: string, label: string, kind: ItemKind, query: PageQuery, asker: Asker): Promise<SourceItems> {
    const offset = Number(cursorPosition(query, /^\d{1,9}$/) ?? 0);
    const row = await this.database.source.findFirst({ where: { tenant, name: label }, include: { owner: true } });
    if (!row) throw notFound('source', label);
    const source = sourcePolicy(this.secretBox, { ...row, pins: [] });
    const target = sourceTarget(tenant, source, row.owner.egress, { token: this.tokens.of(tenant, source, asker) });
    const listed = await this.list(source, target, kind);
    const rules = ruleListSchema.parse(row.owner.rules);
    const describe = (item: Listed): SourceItem => {
      const seen = itemVisibility({ rules }, ANY_KEY, source, itemName(kind, item.name));
      const [reason, rule] = seen.visible ? [null, null] : [seen.reason, seen.rule];
      const clean = (text: string | null): string | null => text && cleanServerText(text, target);
      const texts = { name: clean(item.name) ?? '', title: clean(item.title), description: clean(item.description) };
      return { ...item, ...texts, visible: seen.visible, reason, rule };
    };
    const page = toPage(listed.slice(offset), query, () => String(offset + query.limit), describe);
    return { ...page, allowed: [...allowedItems(source, kind)] };
  }

  private async list({ label, openapi }: SourcePolicy, target: Target, kind: ItemKind): Promise<Listed[]> {
    if (openapi) return [];
    if (target.kind === 'stdio') {
      const remedy = `Allow its ${kind}s by name or with *, and list them through /mcp/${label}`;
      throw new ToolgateError('invalid_request', `Only a gateway can ask a local command. ${remedy}.`);
    }
    const { TOOLGATE_MAX_RESULT_BYTES: maxResultBytes, TOOLGATE_MAX_TOOLS_PER_SOURCE: maxTools } = this.settings;
    const timeoutMs = this.settings.TOOLGATE_DISCOVERY_TIMEOUT_SECONDS * 1000;
    const connections = new Connections({ egress: this.egress, maxResultBytes, connectTimeoutMs: timeoutMs });
    const discovery = new Discovery({ connections, timeoutMs, maxTools });
    const of = async (method: ItemListMethod): Promise<Listed[]> => {
      const { key } = ITEM_LISTS[method];
      const { entries = [] } = (await discovery.listItems(target, null, method)) ?? {};
      return entries.flatMap((given) => {
        const entry = readItemEntry(method, given) as Partial<Record<string, string>> | undefined;
        if (!entry) return [];
        const title = entry.title ?? (kind === 'resource' ? entry.name : undefined) ?? null;
        const { description = null } = entry;
        return { name: entry[key] as string, template: key === 'uriTemplate', title, description };
      });
    };
    try {
      return (await Promise.all(METHODS[kind].map(of))).flat();
    } catch (error) {
      if (!(error instanceof McpFailure)) throw error;
      const message = `MCP server '${label}' did not list its ${kind}s. Reason: ${error.message}`;
      throw new ToolgateError(error.kind === 'denied' ? 'egress_denied' : 'discovery_failed', message);
    } finally {
      await connections.close();
    }
  }
}
