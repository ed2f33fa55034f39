import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { Injectable } from '@nestjs/common';
import type { StoredDocument } from '@toolgate/contracts';
import type { Transaction } from '../../platform/database/database';
import { SecretBox } from '../../platform/secrets/secret-box';
import type { GivenDocument } from './openapi-config';

const FORMAT = '1.';

const contextOf = (tenant: string, source: string): string => `openapi_documents/${tenant}/${source}`;

/** The documents that were given inline. They are sealed, since their examples often hold real keys. */
@Injectable()
export class StoredDocuments {
  constructor(private readonly box: SecretBox) {
    box.register({
      table: 'openapi_documents',
      column: 'sealed',
      key: ['tenant', 'source'],
      context: (row) => contextOf(row.tenant as string, row.source as string),
    });
  }

  async read(tx: Transaction, tenant: string, source: string): Promise<StoredDocument | null> {
    const row = await tx.openApiDocument.findFirst({ where: { tenant, source } });
    if (!row) return null;
    const packed = this.box.open(row.sealed, contextOf(tenant, source)).slice(FORMAT.length);
    return { sha256: row.sha256, document: (await promisify(gunzip)(Buffer.from(packed, 'base64'))).toString() };
  }

  /** Null removes it. */
  async replace(tx: Transaction, tenant: string, source: string, given: GivenDocument | null): Promise<void> {
    await tx.openApiDocument.deleteMany({ where: { tenant, source } });
    if (!given) return;
    // Every tenant's changes wait for this transaction, so the fastest level is the right one.
    const packed = await promisify(gzip)(given.text, { level: 1 });
    const sealed = this.box.seal(FORMAT + packed.toString('base64'), contextOf(tenant, source));
    await tx.openApiDocument.createMany({ data: { tenant, source, sha256: given.sha256, sealed } });
  }
}
