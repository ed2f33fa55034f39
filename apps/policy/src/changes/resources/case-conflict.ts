import { ToolgateError } from '@toolgate/contracts';

/** The 409 for a new name that differs from the existing `twin` only in case. */
export function caseConflict(param: string, kind: string, name: string, twin: string): ToolgateError {
  const problem = `'${name}' differs from the ${kind} '${twin}' only in case. Choose another name`;
  return new ToolgateError('conflict', `'${param}': ${problem}.`, { param });
}
