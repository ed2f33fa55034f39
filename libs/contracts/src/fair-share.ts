/**
 * Whether a tenant may take `more` of something that all tenants draw on. It may hold half of what the others leave,
 * so that however much it asks for, as much stays free for them. `used` includes the tenant's `own`.
 */
export function withinFairShare(total: number, used: number, own: number, more: number): boolean {
  return own + more <= Math.ceil((total - (used - own)) / 2);
}
