import { Injectable } from '@nestjs/common';
import type { McpSignIn, McpSignInQuery, McpSignInUser, Page, RevokedSignIns } from '@toolgate/contracts';
import type { Author } from '../changes/config-changes';
import { Database, type Prisma } from '../platform/database/database';
import { notFound } from '../platform/http/not-found';
import { cursorPosition, toPage } from '../platform/http/paging';
import { IssuerClients } from '../user-sign-in/issuer-clients';
import { SignInStore } from './grants/sign-in-store';
import { signInView } from './grants/sign-in-view';

/** An operator's view of who is signed in with which MCP client. */
@Injectable()
export class McpSignIns {
  constructor(
    private readonly database: Database,
    private readonly issuers: IssuerClients,
    private readonly store: SignInStore,
  ) {}

  /** Newest first. */
  async list(tenant: string, query: McpSignInQuery): Promise<Page<McpSignIn>> {
    const [time, id] = cursorPosition(query, /^\d{1,14} \w+$/)?.split(' ') ?? [];
    const at = new Date(Number(time));
    const older = id ? { OR: [{ created_at: { lt: at } }, { created_at: at, id: { lt: id } }] } : {};
    const rows = await this.database.mcpSignIn.findMany({
      where: { AND: [await this.live(tenant), older, { user: query.user, issuer: query.issuer }] },
      orderBy: [{ created_at: 'desc' }, { id: 'desc' }],
      take: query.limit + 1,
      omit: { sealed: true },
    });
    return toPage(rows, query, (row) => `${row.created_at.getTime()} ${row.id}`, signInView);
  }

  async get(tenant: string, id: string): Promise<McpSignIn> {
    const where = { ...(await this.live(tenant)), id };
    const row = /^\w+$/.test(id) && (await this.database.mcpSignIn.findFirst({ where, omit: { sealed: true } }));
    if (!row) throw notFound('sign-in', id);
    return signInView(row);
  }

  async revoke(author: Author, id: string): Promise<void> {
    if (!/^\w+$/.test(id) || (await this.store.end(author, { id }, 'operator')) === 0) throw notFound('sign-in', id);
  }

  async revokeUser(author: Author, { user, issuer }: McpSignInUser): Promise<RevokedSignIns> {
    return { revoked: await this.store.end(author, { user, issuer }, 'operator') };
  }

  private async live(tenant: string): Promise<Prisma.McpSignInWhereInput> {
    const bindings = (await this.issuers.of(tenant)).clients.map(({ binding }) => binding);
    return { tenant, binding: { in: bindings }, generation: { gt: 0 }, expires_at: { gt: new Date() } };
  }
}
