import { execFileSync } from 'node:child_process';

/** A private key and a certificate for `host` that it signed itself, in one PEM text. */
export function selfSignedPem(host: string): string {
  const key = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout -'.split(' ');
  const subject = ['-subj', `/CN=${host}`, '-addext', `subjectAltName=DNS:${host}`];
  return execFileSync('openssl', [...key, ...subject], { stdio: 'pipe', encoding: 'utf8' });
}
