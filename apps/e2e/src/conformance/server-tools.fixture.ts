import type { ScriptedTool } from '@toolgate/testing';

const text = (words: string) => ({ type: 'text', text: words });
const image = {
  type: 'image',
  mimeType: 'image/png',
  data: 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==',
};
const audio = { type: 'audio', mimeType: 'audio/wav', data: Buffer.from('RIFF\0\0\0\0WAVE').toString('base64') };
const resource = { type: 'resource', resource: { uri: 'test://note', mimeType: 'text/plain', text: 'A note.' } };

const tool = (name: string, run?: ScriptedTool['run'], inputSchema?: object): ScriptedTool => ({
  name,
  description: `The suite's ${name}.`,
  run,
  ...(inputSchema && { inputSchema }),
});

/** The tools that the suite calls by name. */
export const SUITE_TOOLS: ScriptedTool[] = [
  tool('test_simple_text'),
  tool('test_image_content', () => ({ content: [image] })),
  tool('test_audio_content', () => ({ content: [audio] })),
  tool('test_embedded_resource', () => ({ content: [resource] })),
  tool('test_multiple_content_types', () => ({ content: [text('Three kinds.'), image, resource] })),
  tool('test_error_handling', () => ({ isError: true, content: [text('It always fails.')] })),
  tool('test_tool_with_progress', (_args, call) => {
    for (const progress of [0, 50, 100]) call.progress({ progress, total: 100 });
  }),
  tool('test_logging_tool'),
  tool('test_custom_headers', undefined, {
    type: 'object',
    properties: { region: { type: 'string', 'x-mcp-header': 'Region' } },
  }),
  tool('json_schema_2020_12_tool', undefined, {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    type: 'object',
    $defs: { address: { $anchor: 'addressDef', type: 'object', properties: { city: { type: 'string' } } } },
    properties: { name: { type: 'string' }, address: { $ref: '#/$defs/address' } },
    allOf: [{ anyOf: [{ required: ['name'] }, { required: ['address'] }] }],
    if: { required: ['address'] },
    then: { required: ['name'] },
    else: { maxProperties: 1 },
    additionalProperties: false,
  }),
];
