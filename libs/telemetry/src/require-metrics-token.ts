import { hash, timingSafeEqual } from 'node:crypto';
import { ToolgateError } from '@toolgate/contracts';

type Tokens = Partial<Record<`TOOLGATE_${'METRICS' | 'ADMIN' | 'INTERNAL'}_TOKEN`, readonly string[]>>;

const digest = (token: string): Buffer => hash('sha256', token, 'buffer');

/**
 * Throws unless the request has the metrics token. Metrics span all tenants, so neither a key nor a member's token is
 * enough.
 */
export function requireMetricsToken(authorization: string | undefined, tokens: Tokens): void {
  const given = digest(/^bearer +(.+)$/i.exec(authorization ?? '')?.[1] ?? '');
  const accepted = [tokens.TOOLGATE_METRICS_TOKEN, tokens.TOOLGATE_ADMIN_TOKEN, tokens.TOOLGATE_INTERNAL_TOKEN];
  if (accepted.flatMap((list) => list ?? []).some((token) => timingSafeEqual(given, digest(token)))) return;
  throw new ToolgateError(
    'invalid_api_key',
    "Send TOOLGATE_METRICS_TOKEN, TOOLGATE_ADMIN_TOKEN or TOOLGATE_INTERNAL_TOKEN in 'Authorization: Bearer'.",
  );
}
