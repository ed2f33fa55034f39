import { ToolgateError } from '@toolgate/contracts';

/** Nothing was written, because these tenants have too much waiting. Other tenants' events may be offered again. */
export class OverAuditShare extends ToolgateError {
  constructor(readonly tenants: readonly string[]) {
    super('rate_limited', 'This tenant has more than its share of audit records waiting to be stored.', {
      retryAfterSeconds: 1,
    });
  }
}
