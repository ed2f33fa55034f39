import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Toolgate } from '../harness';
import { openScene, stopping, type SceneSetup } from '../harness/scene';

export interface ApiRequest {
  line: string;
  headers: IncomingHttpHeaders;
  body: string;
}

const id = { name: 'id', in: 'path', required: true, schema: { type: 'string' } };
const body = { content: { 'application/json': { schema: { type: 'object' } } } };

export const petDocument = (more: object = {}) => ({
  openapi: '3.0.3',
  servers: [{ url: 'http://pets.invalid/elsewhere' }],
  paths: {
    '/pets': { post: { operationId: 'pets/add', summary: 'Add a pet', requestBody: body } },
    '/pets/{id}': {
      parameters: [id],
      get: { operationId: 'getPet', parameters: [{ name: 'X-Team', in: 'header', schema: { type: 'string' } }] },
      delete: { operationId: 'removePet' },
    },
    '/far': { get: { operationId: 'far', parameters: [{ $ref: 'shared.yaml#/limit' }] } },
    ...more,
  },
});

/** A REST API under `/v1` that keeps what it is sent, and serves `document` at `/openapi`. */
export async function startApi(
  answer: (request: ApiRequest, response: ServerResponse) => unknown = (_, to) => to.end('{}'),
) {
  const server = createServer(async (incoming, response) => {
    const request = {
      line: `${incoming.method} ${incoming.url}`,
      headers: incoming.headers,
      body: await text(incoming),
    };
    const isDocument = incoming.url!.startsWith('/openapi');
    (isDocument ? api.fetches : api.requests).push(request);
    if (isDocument) response.end(typeof api.document === 'string' ? api.document : JSON.stringify(api.document));
    else answer(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const api = stopping({
    url: `${origin}/v1`,
    documentUrl: `${origin}/openapi`,
    document: petDocument() as object | string,
    requests: [] as ApiRequest[],
    fetches: [] as ApiRequest[],
    stop: async () => void server.close().closeAllConnections(),
  });
  return api;
}

/** The part of a question that names the source `pets`. */
export const pets = { tools: [{ type: 'mcp', server_label: 'pets' }] };

/** A scene with `source` as `pets`, and that source's admin path. */
export async function openApiScene(toolgate: Toolgate, source: object, setup: SceneSetup = {}) {
  const scene = await openScene(toolgate, { ...setup, sources: { pets: source } });
  return { ...scene, path: `${scene.tenant.path}/sources/pets` };
}
