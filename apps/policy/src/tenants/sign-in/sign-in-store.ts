import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import {
  ALL_TENANTS,
  parseInput,
  signInInputSchema,
  ToolgateError,
  type MergePatch,
  type SignIn,
  type SignInInput,
  type SignInSettings,
} from '@toolgate/contracts';
import { ConfigChanges, type Change } from '../../changes/config-changes';
import type { RequestAuthor } from '../../changes/current-author';
import { keptSecret, maskSecret, requireUnmasked } from '../../changes/resources/kept-secrets';
import { mergePatch } from '../../changes/resources/merge-patch';
import { Database, type Transaction } from '../../platform/database/database';
import { requireMatch, Versioned } from '../../platform/http/versioned';
import { SecretBox } from '../../platform/secrets/secret-box';
import { grantsWithout } from '../members/outlives-tenant';
import { MemberSessions } from './member-sessions';
import { SignInChecks } from './sign-in-checks';
import { identityTerms, type SignInConfig } from './sign-in-config';

const ROW = { id: 1 };
const SECRET_CONTEXT = 'sign-in/client_secret';

type Stored = Versioned<SignInConfig>;
export type SignInView = Omit<SignIn, 'redirect_uri'>;

/** The one set of settings for single sign-on. */
@Injectable()
export class SignInStore {
  constructor(
    private readonly database: Database,
    private readonly changes: ConfigChanges,
    private readonly box: SecretBox,
    private readonly checks: SignInChecks,
    private readonly sessions: MemberSessions,
  ) {
    box.register({ table: 'sign_in', column: 'client_secret', key: ['id'], context: () => SECRET_CONTEXT });
  }

  /** With its secret. */
  async find(tx: Transaction = this.database): Promise<Stored | null> {
    const row = await tx.signIn.findUnique({ where: ROW });
    if (!row) return null;
    const client_secret = row.client_secret && this.box.open(row.client_secret, SECRET_CONTEXT);
    return new Versioned({ ...(row.settings as SignInSettings), client_secret }, row.revision);
  }

  async require(tx?: Transaction): Promise<Stored> {
    return (await this.find(tx)) ?? notSetUp();
  }

  async get(): Promise<Versioned<SignInView>> {
    const { body, revision } = await this.require();
    return new Versioned(view(body), revision);
  }

  put(author: RequestAuthor, input: SignInInput): Promise<Versioned<SignInView>> {
    return this.save(author, () => input);
  }

  patch(author: RequestAuthor, patch: MergePatch): Promise<Versioned<SignInView>> {
    return this.save(author, (stored) =>
      parseInput(signInInputSchema, mergePatch(view(stored ?? notSetUp()), patch, ['client_secret'])),
    );
  }

  delete(author: RequestAuthor): Promise<void> {
    return this.changes.apply(author, async (change) => {
      const { body: before, revision } = await this.require(change.tx);
      requireMatch(author.ifMatch, revision);
      await change.tx.signIn.delete({ where: ROW });
      await this.sessions.endAll(change.tx);
      await record(change, before, null);
    });
  }

  /** Takes away the groups' roles that end with the change's tenant. */
  async dropTenant(change: Change): Promise<void> {
    const before = (await this.find(change.tx))?.body;
    if (!before) return;
    const grants = grantsWithout(before.grants, change.tenant);
    if (grants.length < before.grants.length) await this.write(change, before, { ...before, grants });
  }

  private async save(
    author: RequestAuthor,
    inputFor: (stored: SignInConfig | null) => SignInInput,
  ): Promise<Versioned<SignInView>> {
    const draftFrom = async (tx: Transaction): Promise<[SignInConfig, Stored | null]> => {
      const stored = await this.find(tx);
      requireMatch(author.ifMatch, stored?.revision);
      const before = stored?.body ?? null;
      const { client_secret: given, redirect_uri, warnings, ...settings } = inputFor(before);
      requireUnmasked('client_secret', given);
      const client_secret = keptSecret(
        'client_secret',
        given,
        before?.client_secret,
        settings.issuer !== before?.issuer,
      );
      return [{ ...settings, client_secret }, stored];
    };
    const [draft, stored] = await draftFrom(this.database);
    const warnings = await this.checks.warnings(draft, stored?.body ?? null);
    return this.changes.apply(author, async (change) => {
      const [config, stored] = await draftFrom(change.tx);
      const answer = { ...view(config), ...(warnings.length > 0 && { warnings }) };
      if (stored && isDeepStrictEqual(config, stored.body)) return new Versioned(answer, stored.revision);
      await this.write(change, stored?.body ?? null, config);
      return new Versioned(answer, change.revision);
    });
  }

  private async write(change: Change, before: SignInConfig | null, after: SignInConfig): Promise<void> {
    const { tx, revision } = change;
    const { client_secret, ...settings } = after;
    const data = { settings, revision, client_secret: client_secret && this.box.seal(client_secret, SECRET_CONTEXT) };
    await tx.signIn.upsert({ where: ROW, create: { ...ROW, ...data }, update: data });
    if (before && identityTerms(before) === identityTerms(after)) await this.sessions.fitTo(tx, settings);
    else await this.sessions.endAll(tx);
    await record(change, before, after);
  }
}

function notSetUp(): never {
  throw new ToolgateError('not_found', 'Single sign-on is not set up. An admin does that with PUT /admin/v1/sign-in.');
}

const view = (config: SignInConfig): SignInView => ({ ...config, client_secret: maskSecret(config.client_secret) });

/** Logs the change in full under `*`, and in each tenant that a grant names with only who may act in that tenant. */
async function record(change: Change, before: SignInConfig | null, after: SignInConfig | null): Promise<void> {
  const edit = { action: !before ? 'create' : after ? 'update' : 'delete', kind: 'sign-in', name: 'sign-in' };
  const replaced = before && before.client_secret !== after?.client_secret && { replaced: ['client_secret'] };
  const whole = { before: before && view(before), after: after && { ...view(after), ...replaced } };
  change.record({ ...edit, tenant: ALL_TENANTS, ...whole });

  const named = [before, after].flatMap((config) => config?.grants.map((grant) => grant.tenant) ?? []);
  const tenants = await change.tx.tenant.findMany({ where: { name: { in: named } }, select: { name: true } });
  for (const { name: tenant } of tenants) {
    const within = (config: SignInConfig | null): object | null =>
      config && {
        issuer: config.issuer,
        groups_claim: config.groups_claim,
        grants: config.grants.filter((grant) => [tenant, ALL_TENANTS].includes(grant.tenant)),
      };
    const views = { before: within(before), after: within(after) };
    if (!isDeepStrictEqual(views.before, views.after)) change.record({ ...edit, tenant, ...views });
  }
}
