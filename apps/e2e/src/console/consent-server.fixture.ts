import { startMcpServer, type ScriptedTool } from '@toolgate/testing';

/** An MCP server that is its own authorization server, and whose user consents at once. */
export async function startConsentServer(tools: ScriptedTool[]) {
  const server = await startMcpServer({ tools });
  const { origin } = new URL(server.url);
  const documents: Record<string, object> = {
    '/resource': { resource: server.url, authorization_servers: [origin] },
    '/.well-known/oauth-authorization-server': {
      issuer: origin,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      response_types_supported: ['code'],
      code_challenge_methods_supported: ['S256'],
    },
    '/token': { access_token: 'granted', token_type: 'Bearer', expires_in: 3600 },
  };
  server.set({
    intercept({ path, headers }, response) {
      const { pathname, searchParams: query } = new URL(path, origin);
      const document = documents[pathname];
      if (document)
        return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(document));
      if (pathname === '/authorize') {
        return response
          .writeHead(302, { location: `${query.get('redirect_uri')}?code=yes&state=${query.get('state')}` })
          .end();
      }
      if (headers.authorization === 'Bearer granted') return false;
      return response.writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${origin}/resource"` }).end();
    },
  });
  return server;
}
