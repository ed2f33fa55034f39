import { Controller, Get, Inject, Param, Res } from '@nestjs/common';
import {
  authorizationServerUrl,
  CLIENT_AUTH_METHODS,
  CLIENT_GRANT_TYPES,
  mcpResourcePath,
  OAUTH_PATHS,
  ToolgateError,
} from '@toolgate/contracts';
import type { FastifyReply } from 'fastify';
import { KeylessWork } from '../../http/browser/keyless-work';
import { PublicUrl } from '../../http/browser/public-url';
import { HttpExchange } from '../../http/http-exchange';
import { RESOURCE_METADATA_PATH } from '../../http/sign-in-challenge';
import { POLICY_LINK, type PolicyLink } from '../../policy-link/policy-link';
import { OAuthRoute, sendOAuth } from './oauth-route';

const SERVER_METADATA_PATH = '/.well-known/oauth-authorization-server';

/** Where a client learns how to sign in: RFC 9728 for an MCP endpoint, and RFC 8414 for the authorization server. */
@Controller()
export class MetadataController {
  constructor(
    @Inject(POLICY_LINK) private readonly link: PolicyLink,
    private readonly publicUrl: PublicUrl,
    private readonly work: KeylessWork,
  ) {}

  @Get(`${RESOURCE_METADATA_PATH}/*`)
  @OAuthRoute()
  async resource(@Param('*') path: string, @Res() reply: FastifyReply): Promise<void> {
    const exchange = HttpExchange.of(reply);
    const base = this.publicUrl.of(exchange);
    const [, tenant = '', label] = matchUnder(base, path, /^\/t\/([\w-]{1,64})\/mcp(?:\/([\w-]{1,64}))?\/?$/);
    const { own, direct } = await this.work.run(exchange, () => this.link.ports.mcpSignIn.servers({ tenant }));
    const servers = own ? [authorizationServerUrl(base, tenant), ...direct] : direct;
    if (servers.length === 0) throw nobodySignsIn('no issuer');
    const body = {
      resource: base + mcpResourcePath(tenant, label),
      resource_name: 'Toolgate',
      authorization_servers: servers,
      bearer_methods_supported: ['header'],
    };
    sendOAuth(exchange, { status: 200, body });
  }

  @Get(`${SERVER_METADATA_PATH}/*`)
  @OAuthRoute()
  server(@Param('*') path: string, @Res() reply: FastifyReply): Promise<void> {
    const base = this.publicUrl.of(HttpExchange.of(reply));
    const [, tenant = ''] = matchUnder(base, path, /^\/t\/([\w-]{1,64})\/?$/);
    return this.serverOf(tenant, reply);
  }

  /** Some clients append the well-known path to the issuer. */
  @Get(`t/:tenant${SERVER_METADATA_PATH}`)
  @OAuthRoute()
  async serverOf(@Param('tenant') tenant: string, @Res() reply: FastifyReply): Promise<void> {
    const exchange = HttpExchange.of(reply);
    const issuer = authorizationServerUrl(this.publicUrl.of(exchange), tenant);
    const { own } = await this.work.run(exchange, () => this.link.ports.mcpSignIn.servers({ tenant }));
    if (!own) throw nobodySignsIn("no issuer with a 'client_id'");
    const body = {
      issuer,
      authorization_endpoint: issuer + OAUTH_PATHS.authorize,
      token_endpoint: issuer + OAUTH_PATHS.token,
      registration_endpoint: issuer + OAUTH_PATHS.register,
      revocation_endpoint: issuer + OAUTH_PATHS.revoke,
      response_types_supported: ['code'],
      response_modes_supported: ['query'],
      grant_types_supported: CLIENT_GRANT_TYPES,
      code_challenge_methods_supported: ['S256'],
      token_endpoint_auth_methods_supported: CLIENT_AUTH_METHODS,
      revocation_endpoint_auth_methods_supported: CLIENT_AUTH_METHODS,
      client_id_metadata_document_supported: true,
      authorization_response_iss_parameter_supported: true,
    };
    sendOAuth(exchange, { status: 200, body });
  }
}

/** A client puts the whole path of a URL after the well-known one, so that of the public URL may come first. */
function matchUnder(base: string, asked: string, pattern: RegExp): RegExpExecArray {
  const [prefix, path] = [new URL(base).pathname.replace(/\/$/, ''), `/${asked}`];
  const found = pattern.exec(path) ?? (path.startsWith(prefix) ? pattern.exec(path.slice(prefix.length)) : null);
  if (!found) throw new ToolgateError('not_found', 'Clients that sign in connect to /t/TENANT/mcp.');
  return found;
}

function nobodySignsIn(lack: string): ToolgateError {
  return new ToolgateError('not_found', `Nobody can sign in here: the tenant does not exist, or has ${lack}.`);
}
