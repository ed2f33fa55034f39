import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** What a link swallows. `notices` are the answers on a Redis connection that has subscribed. */
export type Loss = 'everything' | 'answers' | 'notices';

interface Connection {
  sockets: Socket[];
  subscribed: boolean;
  lostBytes: boolean;
}

/** A TCP proxy on loopback, which stands for the network between two processes. */
export class Link {
  url = '';
  losing: Loss | undefined;
  private readonly connections = new Set<Connection>();
  private readonly server = createServer({ noDelay: true }, (near) => this.carry(near));

  private constructor(
    private readonly port: number,
    private readonly editAnswer: (bytes: Buffer) => Buffer,
  ) {}

  static async to(target: string, editAnswer = (bytes: Buffer): Buffer => bytes): Promise<Link> {
    const url = new URL(target);
    const link = new Link(Number(url.port), editAnswer);
    await once(link.server.listen(0, '127.0.0.1'), 'listening');
    url.port = String((link.server.address() as AddressInfo).port);
    link.url = url.href;
    return link;
  }

  lose(loss: Loss): void {
    this.losing = loss;
  }

  /** Carries everything again. Resets the connections that lost bytes, and gives their number. */
  mend(): number {
    this.losing = undefined;
    return this.reset([...this.connections].filter(({ lostBytes }) => lostBytes));
  }

  /** Resets every connection, and gives their number. */
  cut(): number {
    return this.reset([...this.connections]);
  }

  close(): void {
    this.server.close();
    this.cut();
  }

  private reset(connections: Connection[]): number {
    for (const socket of connections.flatMap(({ sockets }) => sockets)) socket.destroy();
    return connections.length;
  }

  private carry(near: Socket): void {
    const far = connect({ port: this.port, host: '127.0.0.1', noDelay: true });
    const connection: Connection = { sockets: [near, far], subscribed: false, lostBytes: false };
    this.connections.add(connection);
    const pass = (to: Socket, bytes: Buffer, lost: boolean): void => {
      // A stream with a hole in it is not something that TCP delivers.
      if (!(connection.lostBytes ||= lost)) to.write(bytes);
    };
    near.on('data', (bytes: Buffer) => {
      connection.subscribed ||= bytes.includes('\r\nsubscribe\r\n');
      pass(far, bytes, this.losing === 'everything');
    });
    far.on('data', (bytes: Buffer) =>
      pass(near, this.editAnswer(bytes), this.losing === 'notices' ? connection.subscribed : !!this.losing),
    );
    near.on('error', () => {}).on('close', () => far.destroySoon());
    far.on('error', () => {}).on('close', () => near.destroySoon());
    near.on('close', () => this.connections.delete(connection));
  }
}
