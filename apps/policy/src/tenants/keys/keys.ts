import { Injectable } from '@nestjs/common';
import {
  keyInputSchema,
  newId,
  parseInput,
  type CreatedKey,
  type Key,
  type KeyInput,
  type MergePatch,
  type Page,
  type PageQuery,
} from '@toolgate/contracts';
import { ConfigChanges } from '../../changes/config-changes';
import type { RequestAuthor } from '../../changes/current-author';
import { mergePatch } from '../../changes/resources/merge-patch';
import { requireSingleModels } from '../../changes/resources/require-single-models';
import { recordForce, withWarnings } from '../../changes/review';
import type { Key as KeyRow } from '../../generated/client';
import { hashToken } from '../../platform/access/bearer-token';
import { Database, type Transaction } from '../../platform/database/database';
import { notFound } from '../../platform/http/not-found';
import { cursorPosition, toPage } from '../../platform/http/paging';
import { requireMatch, Versioned } from '../../platform/http/versioned';
import { ToolNames } from '../../sources/tool-names/tool-names';
import { requireUnexpired } from '../require-unexpired';
import { keyRecord, keyView } from './key-view';

/** `tgk_` and five more, which leaves 101 random bits unknown. */
const PREFIX_LENGTH = 9;

@Injectable()
export class Keys {
  constructor(
    private readonly database: Database,
    private readonly changes: ConfigChanges,
    private readonly toolNames: ToolNames,
  ) {}

  /** Oldest first. */
  async list(tenant: string, query: PageQuery): Promise<Page<Key>> {
    const [time = 0, id = ''] = cursorPosition(query, /^\d{1,14} \w+$/)?.split(' ') ?? [];
    const created_at = new Date(Number(time));
    const rows = await this.database.key.findMany({
      where: { tenant, OR: [{ created_at: { gt: created_at } }, { created_at, id: { gt: id } }] },
      orderBy: [{ created_at: 'asc' }, { id: 'asc' }],
      take: query.limit + 1,
    });
    return toPage(rows, query, (row) => `${row.created_at.getTime()} ${row.id}`, keyView);
  }

  async get(tenant: string, id: string): Promise<Versioned<Key>> {
    const row = await requireKey(this.database, tenant, id);
    return new Versioned(keyView(row), row.revision);
  }

  async create(author: RequestAuthor, input: KeyInput, force: boolean): Promise<CreatedKey> {
    requireUnexpired(input);
    requireSingleModels(input.models, null);
    const review = await this.toolNames.reviewKey(author.tenant, input, null, force);
    const { name, expires_at, ...settings } = input;
    const key = newId('tgk');
    return this.changes.apply(author, async (change) => {
      const { tx, tenant, revision } = change;
      const kept = { hash: hashToken(key), prefix: key.slice(0, PREFIX_LENGTH) };
      const data = { id: newId('key'), tenant, name, ...kept, settings, expires_at, revision };
      const row = await tx.key.create({ data });
      change.record({ action: 'create', kind: 'key', name, after: keyRecord(row) });
      recordForce(change, 'key', name, review);
      return withWarnings({ ...keyView(row), key }, review);
    });
  }

  async patch(author: RequestAuthor, id: string, patch: MergePatch, force: boolean): Promise<Versioned<Key>> {
    const draftFrom = async (tx: Transaction): Promise<[KeyInput, ReturnType<typeof keyRecord>]> => {
      const row = await requireKey(tx, author.tenant, id);
      requireMatch(author.ifMatch, row.revision);
      const before = keyRecord(row);
      const { id: _id, prefix: _prefix, created_at: _created, ...editable } = before;
      const input = parseInput(keyInputSchema, mergePatch(editable, patch));
      requireSingleModels(input.models, editable.models);
      return [input, before];
    };
    const review = await this.toolNames.reviewKey(author.tenant, ...(await draftFrom(this.database)), force);
    return this.changes.apply(author, async (change) => {
      const { tx, revision } = change;
      const [{ name, expires_at, ...settings }, before] = await draftFrom(tx);
      const row = await tx.key.update({ where: { id }, data: { name, expires_at, settings, revision } });
      change.record({ action: 'update', kind: 'key', name, before, after: keyRecord(row) });
      recordForce(change, 'key', name, review);
      return new Versioned(withWarnings(keyView(row), review), revision);
    });
  }

  revoke(author: RequestAuthor, id: string): Promise<void> {
    return this.changes.apply(author, async (change) => {
      const row = await requireKey(change.tx, change.tenant, id);
      requireMatch(author.ifMatch, row.revision);
      await change.tx.key.delete({ where: { id } });
      change.record({ action: 'delete', kind: 'key', name: row.name, before: keyRecord(row) });
    });
  }
}

async function requireKey(tx: Transaction, tenant: string, id: string): Promise<KeyRow> {
  const row = await tx.key.findUnique({ where: { tenant, id } });
  if (!row) throw notFound('key', id);
  return row;
}
