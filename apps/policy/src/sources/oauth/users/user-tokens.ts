import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { ToolgateError, type Credentials, type Member } from '@toolgate/contracts';
import { currentGrant, toAccessToken, type GrantSlot } from '../current-grant';
import { OAuthGrants } from '../oauth-grants';
import type { StoredSource } from '../oauth-sealing';
import { OAuthStore } from '../oauth-store';
import { tokensOrProblem } from '../protocol/oauth-client';
import type { RejectedToken, Tokens } from '../protocol/oauth-grant';
import { SharedWork } from '../shared-work';
import { ConnectLinks } from './connect-links';
import { ConnectionStore } from './connection-store';
import { memberOwner, type Owner } from './owner';

interface Request {
  tenant: string;
  label: string;
  url?: string;
  owner: Owner;
  rejected: RejectedToken | null;
}

interface Slot extends GrantSlot {
  source: StoredSource;
  id: string;
}

/** Gives out the access tokens of users' connections, and renews each once however many replicas ask. */
@Injectable()
export class UserTokens implements OnApplicationShutdown {
  private readonly requests = new SharedWork<{ slot: Slot; tokens: Tokens | string }>();

  constructor(
    private readonly sources: OAuthStore,
    private readonly grants: OAuthGrants,
    private readonly store: ConnectionStore,
    private readonly links: ConnectLinks,
  ) {}

  userToken: Credentials['userToken'] = async (request) => {
    const { slot, tokens } = await this.current(request);
    if (typeof tokens !== 'string') return { ...toAccessToken(tokens), connection: slot.id };
    const { path } = this.links.make(slot.source, request.owner);
    return { problem: `Source '${request.label}' ${tokens} for this user`, connect_path: path };
  };

  /** For listing a source's tools. No gateway is ever given it. */
  async memberToken(request: Omit<Request, 'owner'>, member: Member): Promise<string> {
    const { tokens } = await this.current({ ...request, owner: memberOwner(member) });
    if (typeof tokens !== 'string') return tokens.access;
    const { tenant, label } = request;
    const remedy = `Connect your own account: POST /admin/v1/tenants/${tenant}/sources/${label}/oauth/connect`;
    throw new ToolgateError('oauth_required', `Source '${label}' ${tokens} for you. ${remedy}`);
  }

  onApplicationShutdown(): Promise<void> {
    return this.requests.finish();
  }

  private current(request: Request): Promise<{ slot: Slot; tokens: Tokens | string }> {
    return this.requests.run(request, async () => {
      const { slot, grant } = await currentGrant(request.label, () => this.slot(request), request.rejected);
      return { slot, tokens: tokensOrProblem(grant, request.rejected) };
    });
  }

  private async slot(request: Request): Promise<Slot> {
    const { store } = this;
    const { owner } = request;
    const source = await this.sources.sourceAsAsked(request, 'connection');
    const slot: Slot = {
      source,
      id: '',
      client: this.grants.client(source),
      read: async () => {
        const found = await store.find(source, owner);
        // After the first read, the slot stays with that connection, whose lease it may hold.
        slot.id ||= found?.id ?? '';
        return found?.id === slot.id ? found.grant : null;
      },
      claim: () => store.claim(slot.id),
      release: (lease, renewed) => store.release(source, owner, lease, renewed),
    };
    return slot;
  }
}
