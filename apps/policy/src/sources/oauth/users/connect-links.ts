import { Injectable } from '@nestjs/common';
import { CONNECT_PATH, ToolgateError, type ConnectedUser } from '@toolgate/contracts';
import { SecretBox } from '../../../platform/secrets/secret-box';
import type { StoredSource } from '../oauth-sealing';
import type { ClientUrls } from '../protocol/identify-client';

const CONTEXT = 'connect-link/1';
const LIFETIME_SECONDS = 3600;

/** Enough of a source's binding to tell that it has changed. A link is kept short, since a model may have to copy it. */
const BINDING_CHARS = 12;

export interface ConnectLink {
  tenant: string;
  label: string;
  /** See `isLinkFor`. */
  binding: string;
  owner: ConnectedUser;
  returnUrl: string | null;
}

type Packed = [tenant: string, label: string, binding: string, until: number, ConnectedUser, returnUrl: string | null];

/** Each source has its own redirect URI, so one server cannot collect a code that was meant for another. */
export function userClientUrls(gatewayUrl: string, tenant: string, label: string): ClientUrls {
  const base = `${gatewayUrl}${CONNECT_PATH}/${encodeURIComponent(tenant)}/${encodeURIComponent(label)}`;
  return { redirectUri: `${base}/callback`, metadataUrl: base.startsWith('https:') ? `${base}/client.json` : null };
}

export const isLinkFor = (link: ConnectLink, source: StoredSource): boolean => source.binding.startsWith(link.binding);

export function linkIsOver(): ToolgateError {
  return new ToolgateError(
    'invalid_request',
    'This link has expired or is not whole. Ask again in the app for a new one.',
  );
}

/** A link says, sealed, who is to connect which source. It is not stored, and grants nothing to whoever holds it. */
@Injectable()
export class ConnectLinks {
  constructor(private readonly box: SecretBox) {}

  make(source: StoredSource, owner: ConnectedUser, returnUrl?: string): { path: string; expires_at: string } {
    const until = Math.floor(Date.now() / 1000) + LIFETIME_SECONDS;
    const { tenant, label, binding } = source;
    const packed: Packed = [tenant, label, binding.slice(0, BINDING_CHARS), until, owner, returnUrl ?? null];
    const sealed = this.box.seal(JSON.stringify(packed), CONTEXT);
    const text = sealed.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
    // Chat apps leave a final dash or underscore out of a link, so the text does not come last.
    return { path: `${CONNECT_PATH}?link=${text}&v=1`, expires_at: new Date(until * 1000).toISOString() };
  }

  read(text: string): ConnectLink {
    let packed: Packed;
    try {
      packed = JSON.parse(this.box.open(text, CONTEXT)) as Packed;
    } catch {
      throw linkIsOver();
    }
    const [tenant, label, binding, until, owner, returnUrl] = packed;
    if (until * 1000 <= Date.now()) throw linkIsOver();
    return { tenant, label, binding, owner, returnUrl };
  }
}
