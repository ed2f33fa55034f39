import { parseArgs } from 'node:util';
import { startSupportDesk } from './start-support-desk';

const { port, gateway, tenant } = parseArgs({
  options: {
    port: { type: 'string', default: '8090' },
    gateway: { type: 'string', default: 'http://127.0.0.1:8080' },
    tenant: { type: 'string', default: 'default' },
  },
}).values;

const jwksUrl = new URL('/.well-known/jwks.json', gateway).href;
const trust = { issuer: `urn:toolgate:${tenant}`, jwksUrl: () => jwksUrl };
const desk = await startSupportDesk({ port: Number(port), trust });
console.log(`Support desk: ${desk.url} and ${desk.sseUrl}`);
console.log(`Register either with "sign_context": true in the tenant '${tenant}'.`);
