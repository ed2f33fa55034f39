import { ToolgateError, type ProviderPolicy } from '@toolgate/contracts';
import { EgressError } from '@toolgate/egress';
import type { Providers } from '@toolgate/providers';
import type { Exchange } from './exchange';

const PASSED_HEADERS = /^(content-type$|cache-control$|(x|anthropic)-ratelimit-|openai-(processing-ms|version|model)$)/;

/** Forwards the body as it came and the answer as it comes. */
export async function relay(
  providers: Providers,
  provider: ProviderPolicy,
  exchange: Exchange,
  sent?: Readonly<Record<string, string>>,
): Promise<void> {
  const response = await providers.relay({
    provider,
    allow: { entries: exchange.grant.snapshot.egress, setting: 'egress' },
    body: exchange.bytes,
    headers: sent,
    signal: exchange.signal,
  });
  const headers: Record<string, string | string[]> = {};
  for (const [name, value] of Object.entries(response.headers)) {
    if (value !== undefined && PASSED_HEADERS.test(name)) headers[name] = value;
  }

  try {
    if (String(headers['content-type']).startsWith('text/event-stream')) {
      const outflow = exchange.flow(response.status, { ...headers, 'x-accel-buffering': 'no' });
      await response.read((chunk) => outflow.write(chunk));
      outflow.end();
    } else {
      // Read whole, so that an answer that breaks off is still an error with a status.
      const chunks: Buffer[] = [];
      await response.read((chunk) => void chunks.push(chunk));
      const body = Buffer.concat(chunks);
      exchange.flow(response.status, { ...headers, 'content-length': String(body.length) }).end(body);
    }
  } catch (error) {
    if (!(error instanceof EgressError)) throw error;
    // Ends the event that was cut, so that the error is one of its own.
    void exchange.outflow?.write('\n\n');
    throw new ToolgateError('provider_error', `The answer of provider '${provider.name}' broke off: ${error.message}`);
  }
}
