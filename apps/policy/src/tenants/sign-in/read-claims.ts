import { hash } from 'node:crypto';
import { readUser, ToolgateError, type SignInSettings } from '@toolgate/contracts';
import type { JsonObject } from '@toolgate/exact-json';
import { grantsOfGroups, type Person } from '../../platform/access/person';

const MAX_NAME_CHARS = 200;
const MAX_GROUPS_SHOWN = 20;

/** A name or an address may pass to someone else, and an issuer's `sub` does not. */
export function memberIdOf(issuer: string, subject: string): string {
  return `sso_${hash('sha256', JSON.stringify([issuer, subject])).slice(0, 32)}`;
}

/** The person in verified claims. Throws a 403, which tells them why, unless one of their groups has a role. */
export function admittedPerson(claims: JsonObject, { groups_claim, grants }: SignInSettings): Person {
  const read = readUser({ user_claim: 'sub', groups_claim }, claims);
  if ('problem' in read) throw refusal(`The identity provider's token ${read.problem}.`);
  const name = nameOf(claims);
  if (read.groups === null) {
    throw refusal(
      `The identity provider left the groups of ${name} out of the claim '${groups_claim}', as Entra does for someone in ` +
        'more than 200. An admin can have it send only the groups that are assigned to this application, or use app roles.',
    );
  }
  // Some providers let anyone enter any address.
  if (groups_claim === 'email' && claims.email_verified !== true && claims.email_verified !== 'true') {
    throw refusal(`The identity provider has not verified the e-mail address of ${name}.`);
  }
  const groups = [...read.groups];
  if (grantsOfGroups(groups, grants).length > 0) return { version: 1, name, subject: read.user, groups, claims };
  throw refusal(`${name} has no role here. ${describeGroups(groups, groups_claim)} An admin can give a group a role.`);
}

const refusal = (message: string): ToolgateError => new ToolgateError('forbidden', message);

/** A display name comes late, since people can often choose their own. */
function nameOf({ email, email_verified, preferred_username, name, sub }: JsonObject): string {
  const isUnverified = email_verified === false || email_verified === 'false';
  const names = [isUnverified ? null : email, preferred_username, name, sub].map((claim) =>
    typeof claim === 'string'
      ? claim
          .slice(0, MAX_NAME_CHARS)
          .replace(/[\p{Cc}\p{Cf}\p{Cs}]/gu, '')
          .trim()
      : '',
  );
  return names.find(Boolean) ?? 'unnamed';
}

function describeGroups(groups: readonly string[], claim: string): string {
  if (groups.length === 0) return `The identity provider sent no groups in the claim '${claim}'.`;
  const more = groups.length > MAX_GROUPS_SHOWN ? ` and ${groups.length - MAX_GROUPS_SHOWN} more` : '';
  return `The identity provider sent the groups ${groups.slice(0, MAX_GROUPS_SHOWN).join(', ')}${more}.`;
}
