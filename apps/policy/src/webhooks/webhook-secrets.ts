import { invalidField } from '@toolgate/contracts';
import { Webhook } from 'standardwebhooks';

/** What a Standard Webhooks library decodes. Any other secret is the key as it is written. */
const STANDARD_SECRET = /^(?:whsec_)?([A-Za-z\d+/]{2,}={0,2})$/;
/** The least that Standard Webhooks allows. */
const MIN_KEY_BYTES = 24;
const ROTATION_MS = 24 * 3600 * 1000;

export interface WebhookSecrets {
  secret: string;
  /** The secret that this one replaced. It signs too until that time, so the receiver can change over at its own pace. */
  previous_secret: { secret: string; until: string } | null;
}

/** The secrets to store for `secret`. `stored` is what the same URL had. Throws a 400 if a new secret is too short. */
export function secretsAfter(secret: string, stored: WebhookSecrets | null): WebhookSecrets {
  if (secret === stored?.secret) return { secret, previous_secret: stored.previous_secret };
  if (keyOf(secret).length < MIN_KEY_BYTES) {
    const example = 'whsec_ and the output of `openssl rand -base64 32`';
    throw invalidField('secret', `must hold a key of ${MIN_KEY_BYTES} bytes or more, such as ${example}`);
  }
  const until = new Date(Date.now() + ROTATION_MS).toISOString();
  return { secret, previous_secret: stored && { secret: stored.secret, until } };
}

/** The value of the `webhook-signature` header. */
export function signatureOf({ secret, previous_secret }: WebhookSecrets, id: string, time: Date, body: string): string {
  const rotating = previous_secret !== null && time < new Date(previous_secret.until);
  return (rotating ? [secret, previous_secret.secret] : [secret])
    .map((each) => new Webhook(keyOf(each), { format: 'raw' }).sign(id, time, body))
    .join(' ');
}

function keyOf(secret: string): Uint8Array {
  const encoded = STANDARD_SECRET.exec(secret)?.[1];
  return new Uint8Array(encoded ? Buffer.from(encoded, 'base64') : Buffer.from(secret));
}
