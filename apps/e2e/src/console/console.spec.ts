import { startEmbedded, type Toolgate } from '../harness';
import { describeAccess } from './access.cases';
import { describeAuditing } from './auditing.cases';
import { describeInBrowser } from './browser.fixture';
import { describeClients } from './clients.cases';
import { describeConfiguration } from './configuration.cases';
import { describeConnections } from './connections.cases';
import { describeDeciding } from './deciding.cases';
import { describeDeliveries } from './deliveries.cases';
import { describeEveryScreen } from './every-screen.cases';
import { describeFirstCall } from './first-call.cases';
import { describeFirstVisit, describeSnippets } from './first-visit.cases';
import { describeForms } from './forms.cases';
import { describeItems } from './items.cases';
import { describeMembers } from './members.cases';
import { describePathPrefix } from './path-prefix.cases';
import { describePlayground } from './playground.cases';
import { describeQuestions } from './questions.cases';
import { describeQuorum } from './quorum.cases';
import { describeReadyRules } from './ready-rules.cases';
import { describeRestore } from './restore.cases';
import { describeServing } from './serving.cases';
import { describeSignIn } from './sign-in.cases';
import { describeSinks } from './sinks.cases';
import { describeSpending } from './spending.cases';
import { describeToolSearch } from './tool-search.cases';

/** Filled in before the first test. It is this file's own, since the cases change `default` and restart it. */
const toolgate = {} as Toolgate;
beforeAll(async () => void Object.assign(toolgate, await startEmbedded()), 120_000);
afterAll(() => toolgate.stop?.());

// The order matters: the first call needs an untouched first start, a restore affects every tenant, and the last two
// restart Toolgate.
describeInBrowser('the console in a browser', toolgate, (rig) => {
  describe('from a first start', () => describeFirstCall(rig));
  describe('every screen', () => describeEveryScreen(rig));
  describe('configuration', () => describeConfiguration(rig));
  describe('forms', () => describeForms(rig));
  describe('what members see', () => describeMembers(rig));
  describe('deciding', () => describeDeciding(rig));
  describe('the playground', () => describePlayground(rig));
  describe('the log and its overview', () => describeAuditing(rig));
  describe('several approvers', () => describeQuorum(rig));
  describe("a source's questions", () => describeQuestions(rig));
  describe('ready rules', () => describeReadyRules(rig));
  describe('tool search', () => describeToolSearch(rig));
  describe('single sign-on', () => describeSignIn(rig));
  describe('MCP clients', () => describeClients(rig));
  describe("users' connections", () => describeConnections(rig));
  describe('resources and prompts', () => describeItems(rig));
  describe('spending', () => describeSpending(rig));
  describe('sinks', () => describeSinks(rig));
  describe('deliveries', () => describeDeliveries(rig));
  describe('keys, roles and reviews', () => describeAccess(rig));
  describe('snippets', () => describeSnippets(rig));
  describe('after a restore', () => describeRestore(rig));
  describe('a first visit', () => describeFirstVisit(rig));
  describe('behind a proxy', () => describePathPrefix(rig));
});
describeServing(toolgate);
