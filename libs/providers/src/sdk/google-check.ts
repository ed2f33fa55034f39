import { isJsonObject, type JsonObject } from '@toolgate/exact-json';
import { SCATTERED_CALL } from '../round-ending';
import type { AnswerCheck } from './answer-check';

/** A call is one part with `args` or, only in a stream, a part with its name and then parts with `partialArgs`. */
export function googleCheck(stream: boolean): AnswerCheck {
  let open = false;
  let scattered = false;

  function seeCall({ name, args, partialArgs, willContinue }: JsonObject): void {
    const pieces = Array.isArray(partialArgs) ? partialArgs.filter(isJsonObject) : undefined;
    const piecewise = pieces !== undefined || willContinue === true;
    if (piecewise && (!stream || args)) scattered = true;
    if (name ? open : args || (pieces && !open)) scattered = true;
    open = willContinue === true || (pieces?.some((piece) => piece.willContinue === true) ?? false);
  }

  return {
    see({ candidates }) {
      const [candidate] = Array.isArray(candidates) ? candidates : [];
      const parts = isJsonObject(candidate) && isJsonObject(candidate.content) ? candidate.content.parts : undefined;
      for (const part of Array.isArray(parts) ? parts : []) {
        if (isJsonObject(part) && isJsonObject(part.functionCall)) seeCall(part.functionCall);
      }
    },
    problem: () => (scattered || open ? SCATTERED_CALL : undefined),
  };
}
