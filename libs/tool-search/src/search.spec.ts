import { compilePattern, PatternError, searchByPattern, searchByWords, ToolIndex, type SearchableTool } from './index';

const atOnce = (step: () => void) => step();

async function collection(tools: SearchableTool[], about = '', hidden: string[] = []) {
  const shown = tools.map((tool) => (hidden.includes(tool.name) ? undefined : tool));
  return { index: await ToolIndex.of(tools, atOnce), tools: shown, count: shown.filter(Boolean).length, about };
}

const body = { properties: { body: { properties: { dueDate: { description: 'The deadline.' } } } } };
const TOOLS = [
  { name: 'issues_create-comment', description: 'Creates a comment on an issue.' },
  { name: 'issues_create', description: 'Creates an issue. See https://docs.example.com/weather', inputSchema: body },
  { name: 'getHTTPStatus', title: 'Ping', description: 'Asks GitHub whether it is up.' },
  { name: 'menu', description: 'Gives the menu of the café.' },
  { name: 'tianqi', description: '查询城市的天气预报' },
  { name: 'it', description: 7, inputSchema: { properties: [] } },
];
const names = (tools: SearchableTool[]) => tools.map(({ name }) => name);

describe('searching by words', () => {
  it.each([
    ['creating issues', ['issues_create', 'issues_create-comment']],
    ['Please create a comment', ['issues_create-comment', 'issues_create']],
    ['http status', ['getHTTPStatus']],
    ['github', ['getHTTPStatus']],
    ['ping', ['getHTTPStatus']],
    ['due date', ['issues_create']],
    ['deadlines', ['issues_create']],
    ['CAFE', ['menu']],
    ['北京天气', ['tianqi']],
    ['it', ['it']],
    ['use gh__issues_create-comment', ['issues_create-comment', 'issues_create']],
    ['weather', []],
    ['the of and', []],
    ['constructor __proto__', []],
  ])('finds for "%s" %j', async (query, expected) => {
    expect(names(searchByWords(query, [await collection(TOOLS)], 5))).toEqual(expected);
  });

  it('prefers the source that the query names, and keeps to the limit', async () => {
    const [one, other] = [[{ name: 'send_message' }], [{ name: 'send_message' }]];
    const found = searchByWords(
      'send a slack message',
      [await collection(one, 'teams'), await collection(other, 'slack')],
      1,
    );
    expect(found).toHaveLength(1);
    expect(found[0]).toBe(other[0]);
  });

  it('ranks as if the hidden tools did not exist', async () => {
    const shown = [{ name: 'red' }, { name: 'blue' }];
    const hidden = [1, 2, 3].map((n) => ({ name: `red_${n}` }));
    expect(names(searchByWords('red blue', [await collection([...shown, ...hidden])], 2))).toEqual(['blue', 'red']);
    const without = await collection([...shown, ...hidden], '', names(hidden));
    expect(names(searchByWords('red blue red_1', [without], 5))).toEqual(['red', 'blue']);
  });
});

describe('searching by pattern', () => {
  it.each([
    ['^ISSUES_.*t$', ['issues_create-comment']],
    ['c.fé|^get', ['getHTTPStatus', 'menu']],
    ['(?i)duedate', ['issues_create']],
    ['status of github', ['getHTTPStatus']],
    ['tianqi', []],
  ])('finds for %s %j', async (pattern, expected) => {
    const tools = await collection(TOOLS, '', ['tianqi']);
    expect(names(await searchByPattern(compilePattern(pattern), [tools], 5, atOnce))).toEqual(expected);
  });

  it.each(['(', '(?=a)', '(a{100}){100}', 'a'.repeat(201)])('refuses %s', (pattern) => {
    expect(() => compilePattern(pattern)).toThrow(PatternError);
  });
});
