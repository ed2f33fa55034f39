import { createRequire } from 'node:module';
import { join } from 'node:path';

export interface Prism {
  url: string;
  /** Its objections to the last request, once. Undefined if there has been no request. */
  takeVerdict(): string[] | undefined;
  stop(): Promise<void>;
}

/** The mock server that `prism mock` runs, in this process. It checks no credentials, and never proxies. */
export async function startPrism(modules: string, document: string): Promise<Prism> {
  if (/"\$ref":\s*"[^#]/.test(document)) throw new Error('it has a reference that Prism would fetch');
  const require = createRequire(join(modules, '@stoplight/prism-cli/package.json'));
  const operations = await require('@stoplight/prism-http').getHttpOperationsFromSpec(JSON.parse(document));
  const quiet = () => undefined;
  const logger = { child: () => logger, info: quiet, warn: quiet, error: quiet, success: quiet, debug: quiet };
  const config = { validateRequest: true, validateResponse: false, checkSecurity: false, mock: { dynamic: false } };
  const server = require('@stoplight/prism-http-server').createServer(operations, { config, components: { logger } });

  // Its status does not tell: a document's own 400 may be the mock of a success, or the answer to a bad request.
  const verdicts: string[][] = [];
  const judge = server.prism.request;
  server.prism.request =
    (...input: unknown[]) =>
    async () => {
      const outcome = await Promise.resolve()
        .then(() => judge(...input)())
        .catch((error) => ({ _tag: 'Left', left: new Error(`Prism crashed: ${error.message}`) }));
      verdicts.push(objectionsIn(outcome));
      return outcome;
    };
  return {
    url: await server.listen(0, '127.0.0.1'),
    takeVerdict: () => verdicts.pop(),
    stop: async () => void server.close(),
  };
}

function objectionsIn({ left, right }: any): string[] {
  const violations = right?.validations.input ?? left.additional?.validation;
  if (violations) return violations.flatMap(({ message, severity }: any) => (isError(severity) ? message : []));
  // The request had passed, and only the mock of its answer could not be made.
  return /^No response defined|NO_COMPLEX_OBJECT/.test(`${left.message} ${left.name}`)
    ? []
    : [`${left.message} ${left.detail ?? ''}`];
}

const isError = (severity: unknown): boolean => severity === 0 || severity === 'Error';
