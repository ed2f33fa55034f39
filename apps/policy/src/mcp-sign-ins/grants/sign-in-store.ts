import { randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { newId } from '@toolgate/contracts';
import { AuditLog } from '../../audit/log/audit-log';
import { ConfigChanges, type Author } from '../../changes/config-changes';
import type { McpSignIn as SignInRow } from '../../generated/client';
import { Database, type Prisma } from '../../platform/database/database';
import { SecretBox } from '../../platform/secrets/secret-box';
import type { SignedInUser } from '../../user-sign-in/signed-in-user';
import { signInView } from './sign-in-view';
import { isSigned, signToken, splitToken, type TokenParts } from './signed-tokens';

const CODE_MS = 120_000;
export const MAX_SIGN_INS_PER_USER = 50;

/** The `kind` of a sign-in's entries in the change log, and the author of those that no member caused. */
const KIND = 'mcp_sign_in';
const TOOLGATE = 'toolgate';

/** What a user consented to. */
export interface Authorization {
  client: { hash: string; name: string; url: string | null };
  redirectUri: string;
  /** Whether the request named its redirect URI, which the token request must then do too. */
  namedRedirect: boolean;
  /** PKCE's, by S256. */
  challenge: string;
  resource: string | null;
  gatewayUrl: string;
}

/** What the issuer last said of the user. */
export interface Vouched {
  claims: SignedInUser['claims'];
  idToken: string | null;
  refreshToken: string | null;
}

interface Secrets extends Vouched, Pick<Authorization, 'namedRedirect' | 'challenge' | 'gatewayUrl'> {
  version: 1;
  /** Signs the code and the tokens. */
  key: string;
}

/** A token with a good signature, and the live sign-in that it belongs to. */
export interface Presented {
  token: TokenParts;
  row: SignInRow;
  secrets: Secrets;
}

export type EndReason = 'operator' | 'client' | 'code_reused' | 'refresh_token_reused' | 'issuer_refused' | 'too_many';

const contextOf = (tenant: string, id: string): string => `mcp-sign-ins/${tenant}/${id}`;

@Injectable()
export class SignInStore {
  constructor(
    private readonly database: Database,
    private readonly box: SecretBox,
    private readonly changes: ConfigChanges,
    private readonly log: AuditLog,
  ) {
    box.register({
      table: 'mcp_sign_ins',
      column: 'sealed',
      key: ['id'],
      reads: ['tenant'],
      context: (row) => contextOf(row.tenant as string, row.id as string),
    });
  }

  /** Gives the code. A user's least recently used sign-ins make room for it. */
  async create(signedIn: SignedInUser, authorization: Authorization): Promise<string> {
    const { tenant, issuer, binding, user, claims, tokens } = signedIn;
    const { client, redirectUri, resource, namedRedirect, challenge, gatewayUrl } = authorization;
    const [id, key] = [newId('sin'), randomBytes(32).toString('base64url')];
    const vouched = { claims, idToken: tokens.id_token ?? null, refreshToken: tokens.refresh_token ?? null };
    const owner = { tenant, issuer: issuer.name, user };
    await this.database.mcpSignIn.create({
      data: {
        ...{ id, ...owner, binding, resource, redirect_uri: redirectUri },
        ...{ client_hash: client.hash, client_name: client.name, client_url: client.url },
        sealed: this.seal({ tenant, id }, { version: 1, key, namedRedirect, challenge, gatewayUrl, ...vouched }),
        expires_at: new Date(Date.now() + CODE_MS),
      },
    });
    const surplus = await this.database.mcpSignIn.findMany({
      where: owner,
      orderBy: { refreshed_at: 'desc' },
      skip: MAX_SIGN_INS_PER_USER,
      select: { id: true },
    });
    if (surplus.length > 0) await this.end({ tenant, member: TOOLGATE }, { OR: surplus }, 'too_many');
    return signToken({ kind: 'code', signIn: id, generation: 0, expiresAt: 0 }, key);
  }

  async find(text: string): Promise<Presented | undefined> {
    const token = splitToken(text);
    const row = token && (await this.database.mcpSignIn.findUnique({ where: { id: token.signIn } }));
    if (!row || row.expires_at.getTime() <= Date.now()) return undefined;
    const secrets = JSON.parse(this.box.open(row.sealed, contextOf(row.tenant, row.id))) as Secrets;
    return isSigned(text, token, secrets.key) ? { token, row, secrets } : undefined;
  }

  /** Uses up a code, and logs the sign-in. Of several that race, on any replicas, one gets true. */
  spendCode({ row }: Presented, expiresAt: Date): Promise<boolean> {
    const { id, tenant } = row;
    const data = { generation: 1, expires_at: expiresAt };
    return this.database.$transaction(async (tx) => {
      if ((await tx.mcpSignIn.updateMany({ where: { id, generation: 0 }, data })).count === 0) return false;
      const { revision } = await tx.installation.findFirstOrThrow();
      const envelope = { version: 1, id: newId('evt'), tenant, time: new Date().toISOString() } as const;
      const edit = { action: 'create', kind: KIND, name: id, before: null, after: signInView({ ...row, ...data }) };
      await this.log.append(tx, [
        { ...envelope, type: 'change', policy_revision: revision, member: TOOLGATE, ...edit },
      ]);
      return true;
    });
  }

  /** Moves the sign-in from one generation to another. Of several that race, one gets true. */
  async move({ row: { id } }: Presented, from: number, to: number): Promise<boolean> {
    const moved = await this.database.mcpSignIn.updateMany({
      where: { id, generation: from },
      data: { generation: to },
    });
    return moved.count > 0;
  }

  /** False if the sign-in has ended meanwhile. */
  async refreshed({ row, secrets }: Presented, vouched: Vouched, expiresAt: Date): Promise<boolean> {
    const sealed = this.seal(row, { ...secrets, ...vouched });
    const data = { sealed, refreshed_at: new Date(), expires_at: expiresAt };
    return (await this.database.mcpSignIn.updateMany({ where: { id: row.id }, data })).count > 0;
  }

  async endOne({ row: { tenant, id } }: Presented, reason: EndReason): Promise<void> {
    await this.end({ tenant, member: TOOLGATE }, { id }, reason);
  }

  /** Gives how many ended. It is a change of the tenant, so every gateway checks the tokens that it knows again. */
  end(author: Author, which: Prisma.McpSignInWhereInput, reason: EndReason): Promise<number> {
    return this.changes.apply(author, async (change) => {
      const where = { ...which, tenant: author.tenant };
      const rows = await change.tx.mcpSignIn.findMany({ where, omit: { sealed: true } });
      await change.tx.mcpSignIn.deleteMany({ where: { id: { in: rows.map(({ id }) => id) } } });
      for (const row of rows) {
        change.record({ action: 'delete', kind: KIND, name: row.id, before: signInView(row), after: { reason } });
      }
      return rows.length;
    });
  }

  private seal({ tenant, id }: Pick<SignInRow, 'tenant' | 'id'>, secrets: Secrets): string {
    return this.box.seal(JSON.stringify(secrets), contextOf(tenant, id));
  }
}
