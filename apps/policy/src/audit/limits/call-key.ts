import { ID_LENGTH, ID_TIME_LENGTH } from '@toolgate/contracts';
import { refOf } from '../log/ref-of';

/** A call as the limits' tables know it, in the form of a UUID. It begins as the call's id does, with the time. */
export function callKey(tenant: string, callId: string): string {
  const time = Buffer.from(callId.slice(-ID_LENGTH)).toString('hex', 0, ID_TIME_LENGTH);
  return time + refOf(tenant, callId).slice(time.length);
}
