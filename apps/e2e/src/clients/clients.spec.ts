import type { ReceivedRequest } from '@toolgate/testing';
import { describeEmbedded } from '../harness';
import { openScene, stopping } from '../harness/scene';
import { answering, BOOKED, DEPOT_TOOLS, factsOf, FOUND, outputTool, telling, TIME, using } from './depot.fixture';
import { ClientHost, type Reply } from './host.fixture';
import { MODELS, sampled, variants, type Route, type Variant } from './routes.fixture';

const REASON = 'A manager checks each booking.';
const HOLD = { name: 'bookings', tools: ['depot/book'], effect: 'approve', message: REASON };
const BATCH = 32;

interface Features {
  structured?: boolean;
  localTool?: boolean;
  /** The app asks its user before each call. */
  askFirst?: boolean;
  handoff?: boolean;
  /** The source and the local tool are deferred, and the app declares its vendor's search tool. */
  searches?: boolean;
  rules?: object[];
}

const runByToolgate = ({ source }: Route) => source !== 'endpoint';

/** How a client reports a hold under structured output: as it does a refusal, unless it asked through a tool. */
function heldOutput({ framework }: Route, throughTool: boolean): object {
  const sentence = expect.stringContaining(REASON);
  switch (framework) {
    case 'ai-sdk':
      return { name: 'NoObjectGeneratedError', ...(!throughTool && { finishReason: 'content-filter' }) };
    case 'agents-sdk':
      return { name: 'ModelRefusalError', message: sentence };
    case 'langchain':
      return throughTool ? { text: sentence } : { name: 'StructuredOutputParsingError' };
    default:
      return { refusal: sentence };
  }
}

describeEmbedded('real clients', (toolgate) => {
  let host: ClientHost;
  beforeAll(() => void (host = new ClientHost()));
  afterAll(() => host.stop());

  async function open(variant: Variant, { rules, ...features }: Features = {}) {
    const { kind, source } = variant;
    const key = source === 'attached' ? { attach: ['depot'] } : {};
    const setup = { kind, rules, key, server: { tools: DEPOT_TOOLS }, source: { defer_loading: features.searches } };
    const scene = await openScene(toolgate, setup);
    const addresses = { url: toolgate.gateways[0].url, key: scene.tenant.key, serverUrl: scene.server.url };
    const chat = stopping(await host.open({ ...variant, ...features, ...addresses, model: MODELS[kind] }));

    // Such a request is only relayed, and LangChain drops the `reasoning_content` that the scripted model would demand.
    const thinks = !(source === 'endpoint' && variant.api === 'chat' && kind === 'openai');
    const calling = (tool: string, request: ReceivedRequest) => ({
      ...using(tool, request),
      ...(!thinks && { reasoning: undefined }),
    });

    /** From now on the model calls these tools, one in each round, and then answers. */
    const plan = (...tools: string[]) =>
      scene.model.setScript((request) => {
        const tool = tools[request.index];
        return tool ? calling(tool, request) : answering(request, features.structured);
      });

    return {
      ...scene,
      chat,
      plan,
      calling,
      say: (text: string, ...tools: string[]) => (plan(...tools), chat.say(text)),
      /** The tools that the server has run. */
      ran: () => scene.server.calls.map(({ name }) => name),
      /** The results in the model's latest request. */
      known: () => factsOf(scene.model.requests.at(-1)!),
    };
  }

  function expectAnswer({ text, toolErrors = [] }: Reply, ...facts: string[]): void {
    expect(text!.replaceAll('One moment.', '').trim()).toBe(telling(...facts));
    expect(toolErrors).toEqual([]);
  }

  describe('keeps results over three turns', () => {
    it.each(variants())('$name', async (variant) => {
      const { say, ran } = await open(variant);
      expectAnswer(await say("Find Ada's order.", 'find'), FOUND);
      expectAnswer(await say('Book it.', 'book'), FOUND, BOOKED);
      const last = await say('What did you do?');
      expectAnswer(last, FOUND, BOOKED);
      expect(ran()).toEqual(['find', 'book']);
      if (!variant.stream) return;
      expect(last.chunks.join('')).toBe(last.text);
      expect(last.chunks.length).toBeGreaterThan(5);
    });
  });

  describe('gives structured output', () => {
    it.each(variants())('$name', async (variant) => {
      const { say, ran } = await open(variant, { structured: true });
      expect((await say("Find Ada's order.", 'find')).output).toEqual({ facts: [FOUND] });
      const { output } = await say('Book it.', 'book');
      expect(output).toEqual({ facts: expect.arrayContaining([FOUND, BOOKED]) });
      expect(ran()).toEqual(['find', 'book']);
    });
  });

  describe('runs a local tool between two MCP tools', () => {
    it.each(variants())('$name', async (variant) => {
      const { say, ran } = await open(variant, { localTool: true });
      expectAnswer(await say("Book Ada's order for now.", 'find', 'local_time', 'book'), FOUND, TIME, BOOKED);
      expectAnswer(await say('What did you do?'), FOUND, TIME, BOOKED);
      expect(ran()).toEqual(['find', 'book']);
    });
  });

  describe('goes on after a round in which one call of two is denied', () => {
    it.each(variants(sampled))('$name', async (variant) => {
      const { chat, say, model, calling, ran, known } = await open(variant, {
        rules: [{ ...HOLD, when: 'args.order == "unknown"', effect: 'deny' }],
      });
      model.setScript((request) => {
        const [find, book] = [calling('find', request), calling('book', request)];
        return request.index === 0 ? { ...find, calls: [...book.calls!, ...find.calls!] } : answering(request);
      });
      const told = [expect.stringContaining(REASON), FOUND];
      expect((await chat.say("Book Ada's order.")).text).toContain(FOUND);
      expect(known()).toEqual(told);
      await say('What went wrong?');
      expect(known()).toEqual(told);
      expect(ran()).toEqual(['find']);
    });
  });

  describe('runs a held call once, when it is approved and the chat goes on', () => {
    it.each(variants(runByToolgate))('$name', async (variant) => {
      const { say, ran, known, decide } = await open(variant, { rules: [HOLD] });
      const held = await say("Book Ada's order.", 'find', 'book');
      expect(held.text).toContain(REASON);
      expect(held.text).not.toMatch(/header|x-toolgate/i);
      const showsHeaders = !['agents-sdk', 'langchain'].includes(variant.framework);
      if (showsHeaders && !variant.stream) expect(held.status).toBe('awaiting_approval');

      await say('Any news?');
      expect(known()).toEqual([FOUND, expect.stringMatching(/waiting/)]);
      expect(ran()).toEqual(['find']);

      await decide(true);
      expectAnswer(await say('And now?'), FOUND, BOOKED);
      expectAnswer(await say('Thank you.'), FOUND, BOOKED);
      expect(ran()).toEqual(['find', 'book']);
    });
  });

  describe('tells the model that a held call was rejected', () => {
    it.each(variants(runByToolgate, sampled))('$name', async (variant) => {
      const { say, ran, known, decide } = await open(variant, { rules: [HOLD] });
      await say('Book it.', 'book');
      await decide(false, 'No van is free.');
      await say('Any news?');
      expect(known()).toEqual([expect.stringMatching(/rejected.*No van is free/s)]);
      expect(ran()).toEqual([]);
    });
  });

  describe('gives no prose as structured output while a call is held', () => {
    it.each(variants(runByToolgate, sampled))('$name', async (variant) => {
      const { say, chat, model, calling, ran, decide } = await open(variant, { structured: true, rules: [HOLD] });
      const held = await say("Book Ada's order.", 'find', 'book').catch((error) => ({
        ...error,
        message: error.message,
      }));
      const throughTool = outputTool(model.requests[0]!) !== undefined;
      expect(held).toMatchObject(heldOutput(variant, throughTool));
      expect(held.output ?? null).toBeNull();
      expect(ran()).toEqual(['find']);

      await decide(true);
      model.setScript((request) => {
        const facts = factsOf(request);
        if (facts.includes(BOOKED)) return answering(request, true);
        return calling(facts.includes(FOUND) ? 'book' : 'find', request);
      });
      expect((await chat.say("Book Ada's order.")).output).toEqual({ facts: [FOUND, BOOKED] });
      expect(ran().filter((name) => name === 'book')).toHaveLength(1);
    });
  });

  describe("runs a held call of the framework's MCP client when the model repeats it", () => {
    it.each(variants((route) => !runByToolgate(route)))('$name', async (variant) => {
      const { say, ran, known, decide } = await open(variant, { rules: [HOLD] });
      await say("Book Ada's order.", 'find', 'book');
      expect(known()).toEqual([FOUND, expect.stringContaining('waiting for approval')]);
      expect(ran()).toEqual(['find']);
      await decide(true);
      await say('Try again.', 'book');
      expect(known().at(-1)).toBe(BOOKED);
      expect(ran()).toEqual(['find', 'book']);
    });
  });

  describe("asks through the framework's own approval flow", () => {
    it.each(variants(({ api, source }) => api === 'responses' && source === 'named'))('$name', async (variant) => {
      const { say, plan, chat, ran, known } = await open(variant, { askFirst: true });
      expect((await say("Find Ada's order.", 'find')).questions).toBe(1);
      expect(ran()).toEqual([]);
      plan('book');
      expect((await chat.answer(true)).questions).toBe(1);
      plan();
      expect((await chat.answer(false)).questions).toBe(0);
      const told = [FOUND, expect.stringMatching(/declined|denied|rejected|not approve/i)];
      expect(known()).toEqual(told);
      await say('What did you do?');
      expect(known()).toEqual(told);
      expect(ran()).toEqual(['find']);
    });
  });

  describe('keeps results across a handoff', () => {
    it.each(variants(({ framework }) => framework === 'agents-sdk'))('$name', async (variant) => {
      const { say, ran, known } = await open(variant, { handoff: true });
      const told = [FOUND, expect.stringContaining('clerk'), BOOKED];
      expect((await say("Book Ada's order.", 'find', 'transfer_to_clerk', 'book')).agent).toBe('clerk');
      expect(known()).toEqual(told);
      await say('What did you do?');
      expect(known()).toEqual(told);
      expect(ran()).toEqual(['find', 'book']);
    });
  });

  // Many at once, since some clients wait for seconds before they try again.
  const failing = variants();
  const batches = Array.from({ length: Math.ceil(failing.length / BATCH) }, (_, n) =>
    failing.slice(n * BATCH, (n + 1) * BATCH),
  );
  it.each(batches.map((batch) => ({ batch })))(
    'writes once when the provider fails after the write (%#)',
    async ({ batch }) => {
      async function check(variant: Variant) {
        const { chat, say, model, calling, ran } = await open(variant);
        await say("Find Ada's order.", 'find');
        let failures = 0;
        // The header makes the gateway give up at once, so that the client meets the failure.
        const headers = runByToolgate(variant) ? { 'x-should-retry': 'false' } : undefined;
        model.setScript((request) => {
          if (!factsOf(request).includes(BOOKED)) return calling('book', request);
          return failures++ === 0 ? { status: 503, error: 'Overloaded.', headers } : answering(request);
        });
        // If the client does not try again by itself, its user does.
        const reply = await chat.say('Book it.').catch(() => chat.say('Book it.'));
        expectAnswer(reply, FOUND, BOOKED);
        expect([ran(), failures]).toEqual([['find', 'book'], 2]);
      }
      const faults: string[] = [];
      await Promise.all(
        batch.map((each) => check(each).catch(({ message }) => faults.push(`${each.name}: ${message}`))),
      );
      expect(faults).toEqual([]);
    },
  );

  describe("finds deferred tools with its vendor's search tool", () => {
    const declaresSearch = ({ framework, api, source, history }: Route) =>
      ['ai-sdk', 'agents-sdk'].includes(framework) && api !== 'chat' && source === 'named' && history !== 'session';

    it.each(variants(declaresSearch))('$name', async (variant) => {
      const { say, model } = await open(variant, { searches: true, localTool: true });
      const found = 'These tools can be called now:\nlocal_time\ndepot__find';
      expectAnswer(await say("Find Ada's order.", 'search_tools', 'find', 'local_time'), found, FOUND, TIME);
      expect(model.requests[0]!.tools).toEqual(['toolgate__search_tools']);
      expectAnswer(await say('What did you do?'), found, FOUND, TIME);
      expect(model.requests.at(-1)!.tools).toEqual(['toolgate__search_tools', 'local_time', 'depot__find']);
    });
  });
});
