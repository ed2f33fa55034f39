import { textOf } from '@toolgate/conversation';
import type { CatalogTool } from '@toolgate/discovery';
import type { JsonObject } from '@toolgate/exact-json';
import { secretsOf } from '@toolgate/mcp-transport';
import { appOf, cleanAppMeta, cleanItem, cleanResult, type CleanOptions, type CleanResult } from '../content/results';
import { throttleCpu } from '../content/throttle-cpu';
import type { CallLimits } from '../context/tool-runtime';
import type { Permitted } from './check-call';

/**
 * The characters that a result may take after the request's allowance is used up: enough to tell how the call ended.
 */
const MIN_RESULT_CHARS = 1000;
const NO_PATTERNS: string[] = [];

/** Cleans the results of one request, which share its allowances of characters and of file bytes. */
export class RequestResults {
  private charsGiven = 0;
  private fileBytesGiven = 0;

  constructor(private readonly limits: CallLimits) {}

  async clean({ policy, loaded, tool }: Permitted, result: JsonObject, untrusted: boolean): Promise<CleanResult> {
    const { resultChars, requestResultChars, requestFileBytes } = this.limits;
    // The allowances are read and spent in one job, since the results of a round arrive together.
    return throttleCpu(policy.snapshot.tenant, () => {
      const clean = cleanAnswer(tool, result, {
        secrets: secretsOf(loaded.target),
        redact: loaded.source?.redact ?? NO_PATTERNS,
        maxChars: Math.min(resultChars, Math.max(requestResultChars - this.charsGiven, MIN_RESULT_CHARS)),
        maxFileBytes: requestFileBytes - this.fileBytesGiven,
        outputSchema: tool.outputSchema,
        untrusted,
        label: loaded.request.label,
      });
      this.charsGiven += textOf(clean.content).length;
      this.fileBytesGiven += clean.fileBytes;
      return clean;
    });
  }
}

function cleanAnswer({ request, definition }: CatalogTool, result: JsonObject, options: CleanOptions): CleanResult {
  if (request) return cleanItem(request, result, options);
  const clean = cleanResult(result, options);
  if (result._meta === undefined || !appOf(definition).page) return clean;
  return { ...clean, toMcp: () => ({ ...clean.toMcp(), _meta: cleanAppMeta(result._meta, options) }) };
}
