import { execFileSync } from 'node:child_process';
import tls, { type ConnectionOptions } from 'node:tls';
import { jest } from '@jest/globals';

/** A key and a self-signed certificate for `a.test`. */
export const pem = execFileSync(
  'openssl',
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=a.test -addext subjectAltName=DNS:a.test'.split(
    ' ',
  ),
  { stdio: 'pipe' },
);

/** What NODE_EXTRA_CA_CERTS does, which cannot be set once a process has started. */
export function trustCertificate() {
  const { connect } = tls;
  jest
    .spyOn(tls, 'connect')
    .mockImplementation((options: unknown) => connect({ ...(options as ConnectionOptions), ca: pem }));
}
