import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { stopAccepting } from './listening';

it('answers the connections that were waiting to be accepted, and then refuses new ones', async () => {
  const server = createServer((_, response) => response.end('served'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const ask = () => {
    const socket = connect(port, '127.0.0.1');
    socket.write('GET / HTTP/1.0\r\n\r\n');
    return text(socket).then(
      (reply) => reply.split('\r\n').at(-1),
      (error) => error.code,
    );
  };

  const replies = Array.from({ length: 20 }, ask);
  // By then the system has made the connections, and the server has seen none of them.
  await new Promise(process.nextTick);
  await stopAccepting(server);
  expect(await Promise.all(replies)).toEqual(Array(20).fill('served'));
  expect(await ask()).toBe('ECONNREFUSED');
});
