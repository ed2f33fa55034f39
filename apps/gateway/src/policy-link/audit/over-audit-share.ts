import { ToolgateError } from '@toolgate/contracts';

/** Nothing was written, because these tenants have too many bytes of audit events waiting. */
export class OverAuditShare extends ToolgateError {
  constructor(readonly tenants: readonly string[]) {
    super('rate_limited', 'This tenant has more than its share of audit records waiting to be stored.', {
      retryAfterSeconds: 1,
    });
  }
}
