import type { McpScript } from '@toolgate/testing';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';

const text = (words: string) => ({ type: 'text', text: words });
const prompt = (name: string, blocks: (args: any) => object[], names: string[] = []) => ({
  name,
  description: `The suite's ${name}.`,
  arguments: names.map((argument) => ({ name: argument, required: true })),
  get: (args: any) => ({ messages: blocks(args).map((content) => ({ role: 'user', content })) }),
});

/** The resources and prompts that the suite asks for by name. */
export const SUITE_ITEMS = {
  resources: [
    { uri: 'test://static-text', description: 'Text.', mimeType: 'text/plain', text: 'A text.' },
    { uri: 'test://static-binary', description: 'An image.', mimeType: 'image/png', blob: PNG },
    { uri: 'test://watched-resource', description: 'It changes.', mimeType: 'text/plain', text: 'For now.' },
  ],
  templates: ['test://template/{id}/data'],
  read(uri) {
    const id = /^test:\/\/template\/(\w+)\/data$/.exec(uri)?.[1];
    return id ? [{ uri, mimeType: 'application/json', text: JSON.stringify({ id }) }] : undefined;
  },
  prompts: [
    prompt('test_simple_prompt', () => [text('A prompt.')]),
    prompt('test_prompt_with_arguments', ({ arg1, arg2 }) => [text(`${arg1} and ${arg2}`)], ['arg1', 'arg2']),
    prompt(
      'test_prompt_with_embedded_resource',
      ({ resourceUri: uri }) => [{ type: 'resource', resource: { uri, mimeType: 'text/plain', text: 'A note.' } }],
      ['resourceUri'],
    ),
    prompt('test_prompt_with_image', () => [{ type: 'image', mimeType: 'image/png', data: PNG }, text('Describe it.')]),
  ],
  complete: ['paris', 'park'],
} satisfies McpScript;
