import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { startMcpServer, type ScriptedTool } from '@toolgate/testing';

/** An MCP server behind an authorization server whose user consents at once. */
export async function startConsentServer(tools: ScriptedTool[]) {
  const authority = createServer((request, response) => {
    const { pathname, searchParams: query } = new URL(request.url!, issuer);
    const document = documents[pathname];
    if (pathname === '/authorize') {
      response.writeHead(302, { location: `${query.get('redirect_uri')}?code=yes&state=${query.get('state')}` }).end();
    } else {
      response.writeHead(document ? 200 : 404, { 'content-type': 'application/json' }).end(JSON.stringify(document));
    }
  });
  await once(authority.listen(0, '127.0.0.1'), 'listening');
  const issuer = `http://127.0.0.1:${(authority.address() as AddressInfo).port}`;
  const source = await startMcpServer({
    tools,
    intercept: ({ headers }, response) =>
      headers.authorization !== 'Bearer granted' &&
      response.writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${issuer}/resource"` }).end(),
  });
  const documents: Record<string, object> = {
    '/resource': { resource: source.url, authorization_servers: [issuer] },
    '/.well-known/oauth-authorization-server': {
      issuer,
      authorization_endpoint: `${issuer}/authorize`,
      token_endpoint: `${issuer}/token`,
      response_types_supported: ['code'],
      code_challenge_methods_supported: ['S256'],
    },
    '/token': { access_token: 'granted', token_type: 'Bearer', expires_in: 3600 },
  };
  const stop = () => {
    authority.close().closeAllConnections();
    return source.stop();
  };
  return { url: source.url, stop };
}
