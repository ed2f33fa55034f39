export { type Allowance, egressEntryProblem } from './allowance';
export type { Dial, Resolve } from './connector';
export { Egress } from './egress';
export { EgressError, type EgressErrorKind } from './egress-error';
export type { EgressRequest, EgressResponse } from './outbound-request';
export { outboundHeaderProblem } from './outbound-header-problem';
export { Proxies } from './proxy/proxies';
export type { RegisteredOrigin } from './registered-address';
export { retryAfterSeconds } from './retry-after';
