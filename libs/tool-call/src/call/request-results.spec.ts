import { RequestResults } from './request-results';

const call: any = {
  policy: { snapshot: { tenant: 'acme' } },
  loaded: {
    source: null,
    request: { label: 'web' },
    target: { kind: 'http', url: 'http://127.0.0.1/mcp', headers: {} },
  },
  tool: {},
};
const image = (bytes: number) => ({
  content: [{ type: 'image', mimeType: 'image/png', data: Buffer.alloc(bytes).toString('base64') }],
});

it("results that arrive together share their request's limit on files", async () => {
  const results = new RequestResults({ resultChars: 1e5, requestResultChars: 1e6, requestFileBytes: 32 } as any);
  const cleaned = await Promise.all([11, 11, 11, 10, 1].map((bytes) => results.clean(call, image(bytes), false)));
  expect(cleaned.map(({ content }) => content[0].type)).toEqual(['file', 'file', 'text', 'file', 'text']);
  expect(cleaned[2].flags).toEqual(['file_left_out']);
});
