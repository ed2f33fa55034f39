import { describeClustered, describeEmbedded } from '../../harness';
import { describeAuthorization } from './authorization.cases';
import { describeDiscovery } from './discovery.cases';
import { describeOperators } from './operators.cases';
import { describeProxy, describeTwoGateways, PROXY_SETTINGS } from './replicas.cases';
import { sharedIdentityProvider } from './sign-in.fixture';
import { describeTokens } from './tokens.cases';

const shared = sharedIdentityProvider();

describeEmbedded('MCP clients that sign in', (toolgate) => {
  describe('discovery', () => describeDiscovery(toolgate, shared));
  describe('authorization', () => describeAuthorization(toolgate, shared));
  describe('tokens', () => describeTokens(toolgate, shared));
  describe('operators', () => describeOperators(toolgate, shared));
});
describeEmbedded('signing in behind a proxy', (toolgate) => describeProxy(toolgate, shared), PROXY_SETTINGS);
describeClustered('signing in across two gateways', (toolgate) => describeTwoGateways(toolgate, shared));
