import { once } from 'node:events';
import { createServer, request as httpRequest, type IncomingHttpHeaders } from 'node:http';
import { buffer } from 'node:stream/consumers';

/** The gateway's port in the manual. It is always free in a new namespace. */
const DOCUMENTED_PORT = 8080;

export interface Recorded {
  readonly method: string;
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
  status?: number;
  answer: string;
}

export interface Recorder {
  readonly requests: Recorded[];
  stop(): Promise<void>;
}

/** Stands between an agent and the gateway, since an agent may get over an error without a word. */
export async function startRecorder(gatewayUrl: string): Promise<Recorder> {
  const requests: Recorded[] = [];
  const server = createServer((incoming, response) => {
    const { method = '', url: path = '', headers } = incoming;
    const forward = (body: Buffer): void => {
      const recorded: Recorded = { method, path, headers, body: body.toString(), answer: '' };
      requests.push(recorded);
      const outgoing = httpRequest(gatewayUrl, { method, path, headers }, (answer) => {
        recorded.status = answer.statusCode;
        answer.setEncoding('utf8').on('data', (text: string) => (recorded.answer += text));
        answer.on('error', () => response.destroy()).pipe(response.writeHead(answer.statusCode!, answer.headers));
      });
      outgoing.on('error', () => response.destroy()).end(body);
      response.on('close', () => response.writableFinished || outgoing.destroy());
    };
    buffer(incoming).then(forward, () => response.destroy());
  });
  await once(server.listen(DOCUMENTED_PORT, '127.0.0.1'), 'listening');
  return {
    requests,
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
