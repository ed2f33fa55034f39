import { FIRST_KEY } from '@toolgate/contracts';
import type { AdminClient } from '../admin-api/admin-client';

export const DEFAULT_TENANT = '/tenants/default';
export const LOOPBACK_V4 = '127.0.0.0/8';

const PUBLIC_AND_LOOPBACK = ['public', LOOPBACK_V4, '::1/128'];

/**
 * Creates the tenant `default` and gives a new key of it. After a start that was cut short it can run again: it
 * changes nothing that exists, and leaves an earlier key valid, which may have been shown.
 */
export async function seedDefaultTenant(admin: AdminClient): Promise<string> {
  if (!(await admin.find(DEFAULT_TENANT))) {
    await admin.send('PUT', DEFAULT_TENANT, { egress: PUBLIC_AND_LOOPBACK, inline_egress: PUBLIC_AND_LOOPBACK });
  }
  return (await admin.send<{ key: string }>('POST', `${DEFAULT_TENANT}/keys`, { name: FIRST_KEY })).key;
}
