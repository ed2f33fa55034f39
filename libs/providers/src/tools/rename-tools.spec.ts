import { callsOf } from '@toolgate/conversation';
import { answered, connect, countTool, question } from '../providers.fixture';

const text = { type: 'string' };
const odata = {
  name: 'graph__list',
  source: 'graph',
  parameters: {
    type: 'object',
    properties: {
      $top: { type: 'integer' },
      filters: { type: 'array', items: { $ref: '#/$defs/Filter' } },
      labels: { type: 'object', additionalProperties: text },
    },
    required: ['$top'],
    $defs: { Filter: { type: 'object', properties: { 'ids[]': text } } },
  },
};
const THERE = '{"_top":9007199254740995,"filters":[{"ids__":"a"}],"labels":{"_top":"data"}}';
const BACK = '{"$top":9007199254740995,"filters":[{"ids[]":"a"}],"labels":{"_top":"data"}}';

describe.each(['anthropic', 'google'] as const)('over %s', (kind) => {
  it.each([false, true])('an argument is renamed on the way there and back, with stream %s', async (stream) => {
    const script = [{ calls: [{ name: odata.name, arguments: THERE }] }, {}];
    const { ask, mock } = await connect(script, { kind, stream, tools: [countTool, odata] });
    const { turn } = await ask();
    expect(mock.requests[0]?.text).toContain('"required":["_top"]');
    expect(callsOf(turn)[0]?.arguments).toBe(BACK);
    await ask(answered(turn));
    expect(mock.requests[1]?.text).toContain(THERE);
  });

  it('a new name is never that of another argument, or too long', async () => {
    const names = ['$top', '@top', '_top', 'x'.repeat(70), 'x'.repeat(71)];
    const parameters = { type: 'object', properties: Object.fromEntries(names.map((name) => [name, text])) };
    const { ask } = await connect(
      ({ body: { tools } }: any) => {
        const { properties } = tools[0].input_schema ?? tools[0].functionDeclarations[0].parametersJsonSchema;
        return {
          calls: [{ name: 'f', arguments: Object.fromEntries(Object.keys(properties).map((key) => [key, ''])) }],
        };
      },
      { kind, tools: [{ name: 'f', parameters }] },
    );
    expect(Object.keys(JSON.parse(callsOf((await ask()).turn)[0]!.arguments))).toEqual(names);
  });
});

it('renames arguments for a compatible server once it has refused them', async () => {
  const error = "tools.0.custom.input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'";
  const { ask } = await connect(
    ({ text }) =>
      text.includes('"$top"') ? { status: 400, error } : { calls: [{ name: odata.name, arguments: THERE }] },
    { tools: [odata] },
  );
  const { turn } = await ask();
  expect(callsOf(turn)[0]?.arguments).toBe(BACK);
  expect(turn.native?.value.tool_calls).toMatchObject([{ function: { arguments: BACK } }]);
});

it.each([
  ['google', '3d__print'],
  ['openai', 'files.read'],
  ['anthropic', 'mcp__server__'.repeat(6)],
] as const)('gives %s another name for the tool %s, also in the choice', async (kind, name) => {
  const { ask, mock } = await connect(({ tools }) => ({ calls: [{ name: tools[0]! }] }), {
    kind,
    tools: [{ ...countTool, name }],
  });
  const { turn } = await ask(question, { mode: 'required', names: [name] });
  expect(callsOf(turn)[0]?.name).toBe(name);
  await ask(answered(turn));
  expect(mock.requests[1]?.text).not.toContain(`"${name}"`);
});

describe('a schema with a map and a bound', () => {
  const properties = { labels: odata.parameters.properties.labels, n: { type: 'number', exclusiveMinimum: 0 } };
  const tool = { ...countTool, parameters: { type: 'object', properties } };

  it.each(['depot', undefined])("reaches Gemini's own API whole, from source %s", async (source) => {
    const { body, warnings } = await (await connect([{}], { kind: 'google', tools: [{ ...tool, source }] })).warned();
    expect([body.tools[0].functionDeclarations[0].parametersJsonSchema, warnings]).toEqual([tool.parameters, []]);
  });

  it("is described, with a warning, in Gemini's subset", async () => {
    const { warned } = await connect([{}], { tools: [tool], options: { schema_profile: 'gemini' } });
    const { body, warnings } = await warned();
    expect(body.tools[0].function.parameters.properties.n.description).toBe('(exclusiveMinimum: 0)');
    expect(warnings).toEqual([expect.stringContaining('a map or a bound is only described')]);
  });
});

it('mends what older drafts and generators write', async () => {
  const properties = {
    ttl: { type: 'int', minimum: 0, exclusiveMinimum: true, description: null },
    to: { type: 'string', pattern: '^(?!\\.)x' },
    code: { type: 'string', pattern: '^[a-z]\\[[0-9]\\]$' },
  };
  const { warned } = await connect([{}], { tools: [{ ...countTool, parameters: { type: 'object', properties } }] });
  expect((await warned()).body.tools[0].function.parameters.properties).toEqual({
    ttl: { exclusiveMinimum: 0 },
    to: { type: 'string', description: 'It must match ^(?!\\.)x' },
    code: properties.code,
  });
});
