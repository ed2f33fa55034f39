import { setTimeout as sleep } from 'node:timers/promises';
import { type Credentials, ToolgateError } from '@toolgate/contracts';
import { ConstantBackoff, handleWhen, retry } from 'cockatiel';
import { isOutage } from '../../platform/database/is-outage';
import type { OAuthClient } from './protocol/oauth-client';
import { isPast, type OAuthGrant, type RejectedToken, type Tokens } from './protocol/oauth-grant';

export type AccessToken = Awaited<ReturnType<Credentials['accessToken']>>;

/** Longer than a refresh may take, so that no second replica spends the same refresh token. */
export const LEASE_SECONDS = 20;

const POLL_MS = 100;
/** When a gateway should ask again about a token that is due for renewal and still works. */
const OVERDUE_MS = 5000;

/** Storing a renewed grant is retried, since a rotated refresh token exists nowhere else. */
const retryOnOutage = retry(handleWhen(isOutage), { maxAttempts: 5, backoff: new ConstantBackoff(1000) });

/** Where one grant is stored, and the client that renews it. */
export interface GrantSlot {
  client: OAuthClient;
  read(): Promise<OAuthGrant | null>;
  /** The right to renew, or null while another holds it. */
  claim(): Promise<string | null>;
  /** Ends a lease and stores what it gained. False, with nothing stored, if the lease had been lost. */
  release(lease: string, renewed: OAuthGrant | null): Promise<boolean>;
}

/** A grant, renewed if it is due, and that once however many replicas ask. The slot is found afresh after each wait. */
export async function currentGrant<Slot extends GrantSlot>(
  label: string,
  find: () => Promise<Slot>,
  rejected: RejectedToken | null,
): Promise<{ slot: Slot; grant: OAuthGrant | null }> {
  // Long enough to outlast the lease of a replica that died.
  const deadline = Date.now() + (LEASE_SECONDS + 5) * 1000;
  do {
    const slot = await find();
    const grant = await slot.read();
    if (!slot.client.needsRenewal(grant, rejected)) return { slot, grant };

    const lease = await slot.claim();
    if (lease) {
      const renewed = await renew(slot, lease, rejected);
      if (renewed) return { slot, grant: renewed };
    } else if (stillWorks(grant, rejected)) return { slot, grant };
    await sleep(POLL_MS);
  } while (Date.now() < deadline);
  throw new ToolgateError('oauth_failed', `OAuth for source '${label}' failed: its token is still being renewed`);
}

/** Null if the grant was dropped or replaced meanwhile. */
async function renew(slot: GrantSlot, lease: string, rejected: RejectedToken | null): Promise<OAuthGrant | null> {
  let current: OAuthGrant | null = null;
  let renewed: OAuthGrant | null = null;
  try {
    // The last holder of the lease may have finished since the first read.
    current = await slot.read();
    if (slot.client.needsRenewal(current, rejected)) renewed = await slot.client.renew(current, rejected);
  } catch (error) {
    if (!stillWorks(current, rejected)) {
      await slot.release(lease, null);
      throw error;
    }
  }
  const held = await retryOnOutage.execute(() => slot.release(lease, renewed));
  return held ? (renewed ?? current) : null;
}

function stillWorks(grant: OAuthGrant | null, rejected: RejectedToken | null): boolean {
  return !!grant?.tokens && grant.tokens.access !== rejected?.token && !isPast(grant.tokens.expiresAt);
}

/** `expires_at` is when to ask again, which is somewhat before the token stops working. */
export function toAccessToken({ access, renewAt, expiresAt }: Tokens): AccessToken {
  if (renewAt === null || expiresAt === null) return { token: access, expires_at: null };
  const until = isPast(renewAt) ? Math.min(expiresAt, Date.now() + OVERDUE_MS) : renewAt;
  return { token: access, expires_at: new Date(until).toISOString() };
}
