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
import { hashToken } from '../../platform/access/bearer-token';
import { Database, type Transaction } from '../../platform/database/database';
import { notFound } from '../../platform/http/not-found';
import { cursorPosition, toPage } from '../../platform/http/paging';
import { requireMatch, Versioned } from '../../platform/http/versioned';
import { ToolNames } from '../../sources/tool-names/tool-names';
import { requireUnexpired } from '../require-unexpired';
import { keyView } from './key-view';

@Injectable()
export class Keys {
  constructor(
    private readonly database: Database,
    private readonly changes: ConfigChanges,
    private readonly toolNames: ToolNames,
  ) {}

  async list(tenant: string, query: PageQuery): Promise<Page<Key>> {
    const where = { tenant, id: { gt: cursorPosition(query) } };
    const rows = await this.database.key.findMany({ where, orderBy: { id: 'asc' }, take: query.limit + 1 });
    return toPage(rows, query, (row) => row.id, keyView);
  }

  async get(tenant: string, id: string, tx: Transaction = this.database): Promise<Versioned<Key>> {
    const row = await tx.key.findUnique({ where: { tenant, id } });
    if (!row) throw notFound('key', id);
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
      const data = { id: newId('key'), tenant, name, hash: hashToken(key), settings, expires_at, revision };
      const after = keyView(await tx.key.create({ data }));
      change.record({ action: 'create', kind: 'key', name, after });
      recordForce(change, 'key', name, review);
      return withWarnings({ ...after, key }, review);
    });
  }

  async patch(author: RequestAuthor, id: string, patch: MergePatch, force: boolean): Promise<Versioned<Key>> {
    const draftFrom = async (tx: Transaction): Promise<[KeyInput, Key]> => {
      const previous = await this.get(author.tenant, id, tx);
      requireMatch(author.ifMatch, previous.revision);
      const { id: _id, created_at: _created, ...editable } = previous.body;
      const input = parseInput(keyInputSchema, mergePatch(editable, patch));
      requireSingleModels(input.models, editable.models);
      return [input, previous.body];
    };
    const review = await this.toolNames.reviewKey(author.tenant, ...(await draftFrom(this.database)), force);
    return this.changes.apply(author, async (change) => {
      const { tx, revision } = change;
      const [{ name, expires_at, ...settings }, before] = await draftFrom(tx);
      const after = keyView(await tx.key.update({ where: { id }, data: { name, expires_at, settings, revision } }));
      change.record({ action: 'update', kind: 'key', name, before, after });
      recordForce(change, 'key', name, review);
      return new Versioned(withWarnings(after, review), revision);
    });
  }

  revoke(author: RequestAuthor, id: string): Promise<void> {
    return this.changes.apply(author, async (change) => {
      const { body: before, revision } = await this.get(change.tenant, id, change.tx);
      requireMatch(author.ifMatch, revision);
      await change.tx.key.delete({ where: { id } });
      change.record({ action: 'delete', kind: 'key', name: before.name, before });
    });
  }
}
