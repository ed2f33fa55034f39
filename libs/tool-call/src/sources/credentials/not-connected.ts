import { ToolgateError } from '@toolgate/contracts';
import type { Caller } from '../../context/caller';

/** The user has to connect a source. Only the request knows the gateway's URL, so `withLink` completes the error. */
export class NotConnected extends ToolgateError {
  constructor(
    problem: string,
    private readonly connectPath: string,
  ) {
    super('oauth_required', problem);
  }

  withLink({ gatewayUrl }: Pick<Caller, 'gatewayUrl'>): ToolgateError {
    const connectUrl = (gatewayUrl?.() ?? '') + this.connectPath;
    const message = `${this.message}. Have the user open ${connectUrl} and then try again.`;
    return new ToolgateError('oauth_required', message, { param: 'tools', connectUrl });
  }
}
