import { ToolgateError } from '@toolgate/contracts';

const MESSAGES = {
  policy_unavailable: 'The gateway cannot confirm its policy with the policy app. Try again shortly.',
  audit_unavailable: 'The audit log cannot be written, so no tool can be called. Try again shortly.',
  limiter_unavailable: "The tenant's limits cannot be checked. Try again shortly.",
};

/** The 503 for a dependency that is down. */
export function unavailable(code: keyof typeof MESSAGES, cause?: unknown): ToolgateError {
  return new ToolgateError(code, MESSAGES[code], { retryAfterSeconds: 1, cause });
}
