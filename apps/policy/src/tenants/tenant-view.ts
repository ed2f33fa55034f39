import { tenantLimitsSchema, type Tenant } from '@toolgate/contracts';
import type { Tenant as TenantRow } from '../generated/client';

export function tenantView({
  name,
  egress,
  inline_egress,
  limits,
  retention_days,
  legal_hold,
  record_prompts,
}: TenantRow): Tenant {
  return {
    name,
    egress,
    inline_egress,
    limits: tenantLimitsSchema.parse(limits),
    retention_days,
    legal_hold,
    record_prompts,
  };
}
