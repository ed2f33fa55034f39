import { Egress } from '@toolgate/egress';

const ADDRESSES: Record<string, string[]> = { localhost: ['127.0.0.1'], 'outside.test': ['192.0.2.1'] };

/** Judges addresses and connects to none, for tests that only store URLs. */
export function judgingEgress(): Egress {
  return new Egress({
    resolve: async (host) => ADDRESSES[host] ?? Promise.reject(new Error('no such host')),
    dial: () => {
      throw new Error('This test makes no connection');
    },
  });
}
