import { hash } from 'node:crypto';
import type { ChainLink } from '@toolgate/audit-chain';
import { AwsV4Signer } from 'aws4fetch';
import { linesOf, refusalByStatus, type Batch, type Transport } from './transport';

/**
 * Names sort in the order of the chain. The hash keeps the events of a restored database from replacing those that had
 * their numbers before.
 */
function objectName({ tenant, events }: Batch): string {
  const [first, last] = [events[0], events.at(-1)] as [ChainLink, ChainLink];
  const padded = ({ seq }: ChainLink): string => String(seq).padStart(15, '0');
  return `${tenant}/${padded(first)}-${padded(last)}-${last.hash.slice(0, 16)}`;
}

export const s3Transport: Transport = {
  async request(config, batch) {
    const body = linesOf(batch);
    const url = new URL(config.url);
    const extension = config.format === 'ocsf' ? 'ocsf.json' : 'jsonl';
    // The signer would read a plus as a space.
    url.pathname = `${url.pathname.replace(/\/$/, '').replaceAll('+', '%2B')}/${objectName(batch)}.${extension}`;
    const signed = await new AwsV4Signer({
      url: url.href,
      method: 'PUT',
      headers: {
        ...config.headers,
        'content-type': 'application/x-ndjson',
        // A bucket with Object Lock demands it.
        'content-md5': hash('md5', body, 'base64'),
        'x-amz-content-sha256': hash('sha256', body),
      },
      service: 's3',
      region: config.region ?? undefined,
      accessKeyId: config.access_key_id as string,
      secretAccessKey: config.secret_access_key as string,
    }).sign();
    return { url: url.href, method: 'PUT', headers: Object.fromEntries(signed.headers), body, followNone: true };
  },
  async refusal(response) {
    const code = /<Code>(\w{1,64})<\/Code>/.exec(await response.text())?.[1];
    const refusal = refusalByStatus(response);
    return refusal && code ? { ...refusal, problem: `It answered ${response.status} ${code}.` } : refusal;
  },
};
