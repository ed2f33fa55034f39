import { describeEmbedded, SMALL_LIMITS } from '../harness';
import appTools from './app-tools.cases';
import droppedItems from './dropped-items.cases';
import otherRoutes from './other-routes.cases';
import relay from './relay.cases';

describeEmbedded('the tools of an app', appTools);
describeEmbedded('a history with items dropped', droppedItems, SMALL_LIMITS);
describeEmbedded('a request with no MCP, to a provider of its own dialect', relay);
describeEmbedded('the other routes', otherRoutes);
