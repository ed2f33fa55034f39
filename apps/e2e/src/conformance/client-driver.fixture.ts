import { withStoredOAuthSecrets, sourceOAuthSchema, ToolgateError } from '@toolgate/contracts';
import { type CatalogTool, Discovery } from '@toolgate/discovery';
import { type Allowance, Egress } from '@toolgate/egress';
import { type JsonObject, parseArguments } from '@toolgate/exact-json';
import { Connections, type Target, type TokenSource, type ToolCall } from '@toolgate/mcp-transport';
import { askedIn } from '../../../../libs/tool-call/src/call/questions/question';
import { readUserAnswer } from '../../../../libs/tool-call/src/call/questions/user-answer';
import { checkArguments } from '../../../../libs/tool-call/src/content/arguments';
import { IdentityProviders } from '../../../policy/src/platform/identity/identity-providers';
import { exchangeIdToken } from '../../../policy/src/sources/oauth/protocol/exchange-token';
import type { OAuthGrant } from '../../../policy/src/sources/oauth/protocol/oauth-grant';
import { OAuthClient } from '../../../policy/src/sources/oauth/protocol/oauth-client';

/** A scenario's name and server, and the context that the suite gives with it. */
export interface Scenario {
  name: string;
  url: string;
  client_id?: string;
  client_secret?: string;
  private_key_pem?: string;
  idp_issuer?: string;
  idp_client_id?: string;
  idp_id_token?: string;
  toolCalls?: { name: string; arguments: JsonObject }[];
}

const allow: Allowance = { entries: ['localhost', '127.0.0.1'], setting: 'egress' };
const timeoutMs = 60_000;
const modes = ['form'] as const;

/** Stands in for a user who accepts each form as it is. */
const accept = (params: any) => readUserAnswer({ ...params, mode: 'form' }, { action: 'accept' }, '');

/** Lists a scenario's tools and calls each, with the code that a gateway uses. Throws the first failure. */
export async function playScenario(scenario: Scenario): Promise<void> {
  const { name, url } = scenario;
  const egress = new Egress();
  const connections = new Connections({ egress, maxResultBytes: 2 ** 20, connectTimeoutMs: timeoutMs });
  const tokens = scenario.idp_id_token ? exchangedTokens : tokenSource;
  const oauth = name.startsWith('auth/') ? { label: 'suite', token: tokens(egress, scenario) } : undefined;
  const target: Target = {
    tenant: 't',
    kind: 'http',
    url,
    headers: {},
    allow,
    transport: 'auto',
    sseMessagePath: null,
    oauth,
    elicitation: oauth ? undefined : modes,
  };
  const connection = connections.open(target, null);
  try {
    const discovery = new Discovery({ connections, timeoutMs, maxTools: 100 });
    const { tools } = await discovery.list(target, { generation: 0, ttlSeconds: 0 });
    const failures: unknown[] = [];
    for (const call of scenario.toolCalls ??
      tools.map((tool) => ({ name: tool.name, arguments: sampleArguments(tool, tools) }))) {
      const { inputSchema } = tools.find((tool) => tool.name === call.name)!;
      const args = parseArguments(JSON.stringify(call.arguments));
      // Compiles the schema, where a `$ref` could be fetched. The verdict is unused: one scenario wants a null sent.
      checkArguments(inputSchema, args);
      const send = async (input?: ToolCall['input']): Promise<void> => {
        const answer = await connection.callTool({
          name: call.name,
          argumentsText: args.text,
          meta: () => ({}),
          inputSchema,
          timeoutMs,
          ceilingMs: timeoutMs,
          asking: { modes, ask: async (params) => accept(params) },
          input,
        });
        const asked = askedIn(answer, modes);
        if (!asked) return;
        const responses = Object.entries(asked.requests).map(([key, params]) => [key, accept(params)]);
        return send({ responses: Object.fromEntries(responses), state: asked.state });
      };
      await send().catch((error: unknown) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
  } finally {
    connection.close();
    await connections.close();
    await egress.close();
  }
}

/** Stands in for the model. The one tool that takes a `schema` wants the other tool's schema as it was received. */
function sampleArguments(tool: CatalogTool, tools: readonly CatalogTool[]): JsonObject {
  const samples: JsonObject = { string: 'text', number: 2, integer: 2, boolean: true, object: {} };
  const properties = (tool.inputSchema.properties ?? {}) as Record<string, { type: string }>;
  if (properties.schema) return { schema: tools.find((other) => other !== tool)!.inputSchema };
  return Object.fromEntries(Object.entries(properties).map(([name, { type }]) => [name, samples[type] ?? null]));
}

/** Stands in for a gateway whose user has signed in at the scenario's identity provider. */
function exchangedTokens(egress: Egress, { url, client_id, client_secret, ...idp }: Scenario): TokenSource {
  const given = sourceOAuthSchema.parse({ grant_type: 'id_jag', client_id, client_secret });
  const source = { label: 'suite', url, headers: {}, allow, oauth: withStoredOAuthSecrets(given, null, false) };
  const client = { issuer: idp.idp_issuer!, clientId: idp.idp_client_id!, allow };
  const exchange = async () =>
    exchangeIdToken(egress, source, await new OAuthClient(egress, source).exchangeTerms(), {
      idToken: idp.idp_id_token!,
      askProvider: (...request) => new IdentityProviders(egress).grant(client, ...request),
    });
  let issued: ReturnType<typeof exchange> | undefined;
  return async () => (await (issued ??= exchange())).tokens.access;
}

/** Stands in for the policy app's table of grants, and for an operator who connects the source whenever asked to. */
function tokenSource(egress: Egress, { name, url, client_id, client_secret, private_key_pem }: Scenario): TokenSource {
  const grant_type = name.includes('client-credentials') ? 'client_credentials' : 'authorization_code';
  const given = sourceOAuthSchema.parse({ grant_type, client_id, client_secret, private_key: private_key_pem });
  const client = new OAuthClient(egress, {
    label: 'suite',
    url,
    headers: {},
    allow,
    oauth: withStoredOAuthSecrets(given, null, false),
  });
  const urls = {
    redirectUri: 'http://localhost/callback',
    // Only here: another scenario would try to fetch the document from that name.
    metadataUrl: name === 'auth/basic-cimd' ? 'https://conformance-test.local/client-metadata.json' : null,
  };
  let grant: OAuthGrant | null = null;

  return async (rejected) => {
    if (client.needsRenewal(grant, rejected)) grant = await client.renew(grant, rejected);
    try {
      return client.tokenOf(grant, rejected).access;
    } catch (error) {
      if (grant_type === 'client_credentials' || !(error instanceof ToolgateError)) throw error;
    }
    const { url: page, attempt } = await client.begin(grant, urls, 'state');
    await egress.check(allow, page);
    const redirect = await fetch(page, { redirect: 'manual' });
    grant = await client.finish(attempt, Object.fromEntries(new URL(redirect.headers.get('location')!).searchParams));
    return client.tokenOf(grant, null).access;
  };
}
