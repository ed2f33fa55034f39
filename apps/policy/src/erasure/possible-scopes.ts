import { issuerScope, type IssuerPolicy, type RunScope, type Voucher } from '@toolgate/contracts';
import { isJsonObject } from '@toolgate/exact-json';
import { readEntries } from '../audit/erasure/read-entries';
import type { Transaction } from '../platform/database/database';

export interface Possible {
  scopes: RunScope[];
  vouchers: Voucher[];
}

/**
 * Many rows know their user only by a digest of the user, the key and the issuer. This lists what those can have been,
 * from the log of changes, which also has the keys and issuers that are gone. Its projection must be up to date.
 */
export async function possibleScopes(sql: Transaction, tenant: string, user: string): Promise<Possible> {
  const keys = new Set<string>();
  /** By `issuerScope`, the issuer's name. */
  const issuers = new Map<string, string>();
  for await (const events of readEntries(sql, tenant, 'change', ['key', 'issuer'])) {
    for (const event of events) {
      if (event.type !== 'change') continue;
      const { kind, name, after } = event;
      // A token that comes alone acts as a key with its issuer's name.
      keys.add(name);
      if (kind !== 'issuer' || !isJsonObject(after)) continue;
      issuers.set(issuerScope({ ...(after as unknown as IssuerPolicy), name }), name);
    }
  }
  const asserted = Array.from(keys, (key) => ({ tenant, key, user }));
  return {
    scopes: asserted.flatMap((scope) => [scope, ...Array.from(issuers.keys(), (issuer) => ({ ...scope, issuer }))]),
    vouchers: [
      ...Array.from(keys, (key) => ({ key })),
      ...Array.from(issuers, ([scope, issuer]) => ({ issuer, scope })),
    ],
  };
}
