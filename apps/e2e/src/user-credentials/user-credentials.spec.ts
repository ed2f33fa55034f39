import { describeClustered, describeEmbedded } from '../harness';
import { describeConnecting } from './connecting.cases';
import { describeCrowd } from './crowd.cases';
import { describeExchanges } from './exchanges.cases';
import { describeLinks } from './links.cases';
import { describeMcp } from './mcp.cases';

describeEmbedded("each user's own credential", (toolgate) => {
  describe('connecting', () => describeConnecting(toolgate));
  describe('links', () => describeLinks(toolgate));
  describe('on /mcp', () => describeMcp(toolgate));
  describe('exchanges', () => describeExchanges(toolgate));
});
describeClustered("each user's own credential", describeCrowd);
