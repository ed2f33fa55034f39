import tls, { type ConnectionOptions } from 'node:tls';
import { jest } from '@jest/globals';
import { selfSignedPem } from '@toolgate/testing';

export const pem = selfSignedPem('a.test');

/** What NODE_EXTRA_CA_CERTS does, which cannot be set once a process has started. */
export function trustCertificate() {
  const { connect } = tls;
  jest
    .spyOn(tls, 'connect')
    .mockImplementation((options: unknown) => connect({ ...(options as ConnectionOptions), ca: pem }));
}
