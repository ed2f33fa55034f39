import type { Answer } from './policy.fixture';

/** Status, code and field, to compare in one go. */
export const refusal = ({ status, body }: Answer) => [status, body?.error?.code, body?.error?.param];

export const invalid = (param: string | null) => [400, 'invalid_request', param];
