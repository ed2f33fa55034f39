import { hash } from 'node:crypto';
import { memoize } from '@toolgate/contracts';
import { stringifyJson } from '@toolgate/exact-json';
import type { OfferedTool } from '@toolgate/tool-call';

/** An offered tool is the same object from request to request, so a warm request serialises none. */
const digestOf = memoize((tool: OfferedTool) => hash('sha256', stringifyJson(tool), 'base64url'));

/** How a commit names a run's tools: by their digest, and with `whole` by their text too. */
export function toolList(tools: readonly OfferedTool[], whole: boolean): { digest: string; text?: string } {
  const digest = hash('sha256', tools.map(digestOf).join(), 'base64url');
  return whole ? { digest, text: stringifyJson(tools) } : { digest };
}
