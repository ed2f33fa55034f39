import { ToolgateError } from '@toolgate/contracts';

export function notFound(kind: string, name: string): ToolgateError {
  return new ToolgateError('not_found', `There is no ${kind} '${name}'.`);
}
