import { linesOf, refusalByStatus, type Transport } from './transport';

export const httpTransport: Transport = {
  request: ({ url, headers }, batch) => ({
    url,
    method: 'POST',
    headers: { ...headers, 'content-type': 'application/x-ndjson' },
    body: linesOf(batch),
  }),
  refusal(response) {
    response.discard();
    return refusalByStatus(response);
  },
};
