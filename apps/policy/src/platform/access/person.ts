import type { GroupGrant, RoleGrant } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/exact-json';

/** What the identity provider said of someone when they signed in. */
export interface Person {
  version: 1;
  name: string;
  subject: string;
  groups: string[];
  /** Some of them are what apps call this person. */
  claims: JsonObject;
}

export const readPerson = (row: { person: string }): Person => JSON.parse(row.person) as Person;

/** The roles that these groups give, each once. */
export function grantsOfGroups(groups: readonly string[], grants: readonly GroupGrant[]): RoleGrant[] {
  const held = new Set(groups);
  const given = grants.filter(({ group }) => held.has(group));
  return [...new Map(given.map(({ tenant, role }) => [`${role} ${tenant}`, { tenant, role }])).values()];
}
