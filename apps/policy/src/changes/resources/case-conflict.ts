import { ToolgateError } from '@toolgate/contracts';

/** For a new name that a reader would take for `twin`. */
export function caseConflict(param: string, kind: string, name: string, twin: string): ToolgateError {
  const problem = `'${name}' differs from the ${kind} '${twin}' only in case. Choose another name`;
  return new ToolgateError('conflict', `'${param}': ${problem}.`, { param });
}
