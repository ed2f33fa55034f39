import type { OAuthAnswer } from '@toolgate/contracts';

type Code =
  | 'invalid_request'
  | 'invalid_client'
  | 'invalid_grant'
  | 'invalid_target'
  | 'invalid_redirect_uri'
  | 'invalid_client_metadata'
  | 'unsupported_grant_type'
  | 'unsupported_response_type'
  | 'access_denied'
  | 'temporarily_unavailable';

const STATUS_BY_CODE: Partial<Record<Code, number>> = { invalid_client: 401, temporarily_unavailable: 503 };

/** A refusal with one of OAuth's codes. The message never quotes the request. */
export class OAuthRefusal extends Error {
  override readonly name = 'OAuthRefusal';

  constructor(
    readonly code: Code,
    message: string,
  ) {
    super(message);
  }

  get fields(): Record<string, string> {
    return { error: this.code, error_description: this.message };
  }
}

export async function oauthAnswer(status: number, work: Promise<OAuthAnswer['body']>): Promise<OAuthAnswer> {
  try {
    return { status, body: await work };
  } catch (error) {
    if (!(error instanceof OAuthRefusal)) throw error;
    return { status: STATUS_BY_CODE[error.code] ?? 400, body: error.fields };
  }
}
