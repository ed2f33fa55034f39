import fc from 'fast-check';
import { printable } from '../terminal/printable';
import { printableYaml } from '../terminal/printable-yaml';
import { parseUserFile } from '../user-file/parse-user-file';
import { checkConfig } from './check-config';
import { literal, Variables } from './variables';

const ENV = { TOKEN: 's3cret: #"x"\n${OTHER}', DIGITS: '007', BLANK: ' ' };
const read = (text: string | Buffer, name = 'f.yaml') =>
  checkConfig(parseUserFile(name, Buffer.from(text)), new Variables(ENV));
const source = (lines: string) => `sources:\n  crm:\n    url: https://crm.test/mcp\n    ${lines}\n`;
const rule = (lines: string) => `rules:\n  - name: r\n    effect: deny\n    ${lines}\n`;

const YAML = source('description: |\n      a // b\n      c\n    denied_tools: [purge]');
const VALUE = {
  sources: { crm: { url: 'https://crm.test/mcp', description: 'a // b\nc\n', denied_tools: ['purge'] } },
};
const JSON_TEXT = JSON.stringify(VALUE, null, '\t');

describe('a configuration file', () => {
  it.each([
    ['a byte order mark', `\ufeff${YAML}`, 'f.yaml'],
    ['CRLF', YAML.replaceAll('\n', '\r\n'), 'f.yaml'],
    ['its version in quotes', `version: '1'\n${YAML}`, 'f.yaml'],
    ['CR', YAML.replaceAll('\n', '\r'), 'f.yml'],
    ['comments and document marks', `# Ours\n---\n${YAML}# End\n...\n`, 'f.yaml'],
    ['JSON with tabs', `\t${JSON_TEXT}`, 'f.json'],
    ['JSON with a mark and CRLF', `\ufeff${JSON_TEXT.replaceAll('\n', '\r\n')}`, 'F.JSON'],
    ['JSON comments', `// Ours\n/* a\n b */${JSON_TEXT.replace('{', '{ // "x": 1')}`, 'no-extension'],
    ['trailing commas', JSON_TEXT.replace('"purge"', '"purge",').replace(/\n}$/, ',\n}'), 'f.json'],
    ['JSON in a .yaml file', JSON.stringify(VALUE), 'f.yaml'],
  ])('reads the same with %s', (_, text, name) => {
    expect(read(text, name)).toEqual(read(YAML));
    expect(read(text, name)).toMatchObject(VALUE);
  });

  it('keeps numbers and booleans as typed where text is meant', () => {
    const text = source('headers: { A: 1.10, B: 007, C: True, D: 12345678901234567890, E: no, F: .inf, 1e3: 0x1F }');
    expect(read(`tenant: 2024\n${text}    discovery_ttl_seconds: 5`)).toMatchObject({
      tenant: '2024',
      sources: {
        crm: {
          headers: { A: '1.10', B: '007', C: 'True', D: '12345678901234567890', E: 'no', F: '.inf', '1e3': '0x1F' },
          discovery_ttl_seconds: 5,
        },
      },
    });
  });

  it('replaces variables once, inside values only', () => {
    const text = source('description: ${TOKEN} $${TOKEN} $5 # ${UNSET}\n    hook_key: ${DIGITS}');
    expect(read(text).sources?.crm).toMatchObject({ description: `${ENV.TOKEN} \${TOKEN} $5`, hook_key: '007' });
  });

  it('expands many aliases, and merges under the fields that are given', () => {
    const copies = Array.from({ length: 300 }, (_, n) => `  s${n}: { pin: false, <<: *base }`).join('\n');
    const { sources } = read(`sources:\n  first: &base { url: 'https://a.test/', pin: true }\n${copies}`);
    expect(sources?.s299).toMatchObject({ url: 'https://a.test/', pin: false });
  });

  const bomb = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`).join('\n');
  it.each<[string | Buffer, string]>([
    ['', 'f.yaml: is empty'],
    ['# Nothing\n---\n', 'f.yaml: is empty'],
    ['version: 1', 'has none of providers, sources, issuers, rules'],
    ['{"mcpServers": {}}', 'toolgate import'],
    ['sources:\nrules: []', 'line 1: sources: has no value'],
    [source('allowed_tools:'), 'line 4: sources.crm.allowed_tools: has no value'],
    [source('hook_key: #secret'), 'line 4: sources.crm.hook_key: has no value'],
    [Buffer.from(`\ufeff${YAML}`, 'utf16le'), 'UTF-16'],
    [Buffer.from(YAML, 'utf16le'), 'is not UTF-8'],
    [Buffer.from(source('description: café'), 'latin1'), 'is not UTF-8'],
    [source('url: https://b.test/'), 'line 4: sources.crm.url: is given twice'],
    ['sources:\n\tcrm:\n\t\turl: x', 'line 2: is indented with a tab'],
    [`${YAML}---\nrules: []`, 'line 8: a second document'],
    [`a0: &a0 x\n${bomb}`, 'too large once its aliases'],
    [source('\u00a0pin: true'), 'line 4: has a no-break space'],
    [source('pin:\u00a0true'), 'line 4: has a no-break space'],
    ['sources: &a { crm: *a }', 'holds itself'],
    [`rules: ${'['.repeat(5000)}${']'.repeat(5000)}`, 'nested too deeply'],
    [rule('tools: [*]'), 'line 4: a value that starts with *'],
    [rule('tools: [*/purge]'), 'line 4: rules[0].tools[0]: starts with *'],
    [rule("tools: ['*']\n    when: ! run.tainted"), 'line 5: rules[0].when: starts with !'],
    [rule("tools: ['*']\n    when: !run.tainted"), 'line 5: rules[0].when: starts with !'],
    [rule('message: Stop: now'), 'line 4: check the indentation'],
    [rule('message: x'), 'line 2: rules[0].tools: is required'],
    [source('denied_tools: [“purge”]'), 'line 4: sources.crm.denied_tools[0]: is between curly quotes'],
    [source('denied_tools: purge'), 'line 4: sources.crm.denied_tools: must be a list'],
    [source('pin: yes'), 'line 4: sources.crm.pin: must be true or false'],
    [source('alowed_tools: []'), 'line 4: sources.crm.alowed_tools: unknown field'],
    [source('headers: { __proto__: x }'), 'is a reserved name'],
    [source('"\\e[2J": 1'), 'sources.crm.\\u001b[2J: unknown field'],
    ['sources:\n  my crm: { command: x }', 'line 2: sources.my crm: must be 1 to 64 letters'],
    [source('hook_key: ${UNSET}'), 'line 4: sources.crm.hook_key: the variable UNSET is not set'],
    [source('hook_key: ${BLANK}'), 'the variable BLANK is empty'],
    [source('hook_key: ${constructor}'), 'the variable constructor is not set'],
    [source('hook_key: ${A:-b}'), 'write a variable as ${NAME}'],
    ['version: 2\nrules: []', 'line 1: version: must be 1'],
  ])('names the cause of fault %#', (text, message) => {
    expect(() => read(text)).toThrow(message);
  });

  it.each([
    ['{\n"rules": []\n"sources": {}}', 'line 3: is not valid JSON here (comma expected)'],
    ['/* a\nb */ {\r\n"rules": [],\r\n"rules": []}', 'line 4: rules: is given twice'],
    ['{"rules": []}\n{"rules": []}', 'line 2: is not valid JSON'],
    ['// Nothing', 'is empty'],
    ['['.repeat(100_000), 'nested too deeply'],
  ])('names the cause of JSON fault %#', (text, message) => {
    expect(() => read(text, 'f.json')).toThrow(message);
  });

  it('lists every problem in the order of the lines', () => {
    expect(() => read(source('session: long\n    hook_key: ${UNSET}'))).toThrow(
      'f.yaml, line 4: sources.crm.session: must be one of run, conversation, shared\n' +
        'f.yaml, line 5: sources.crm.hook_key: the variable UNSET is not set',
    );
  });

  it('reads back any text that an export writes', () => {
    const pieces = fc.constantFrom(...'${}A*!#:&"\'\\ \n\r\t\x1b\x7f\x85\x9b\u202e\ufeff\u{e0041}“”~0'.match(/./gsu)!);
    const text = fc.oneof(fc.string({ unit: pieces }), fc.string({ unit: 'binary' }));
    fc.assert(
      fc.property(text, (description) => {
        const yaml = printableYaml({ sources: { crm: { description: literal(description) } } });
        expect(yaml.split('\n').map(printable).join('\n')).toBe(yaml);
        expect(read(yaml).sources?.crm?.description).toBe(description);
      }),
      { seed: 7, numRuns: 500, examples: [['“quoted”'], ['$${A}'], ['null']] },
    );
  });
});
