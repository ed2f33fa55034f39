import type { SentinelGroup } from '@toolgate/testing';
import { Link } from '../harness/link';

/** One plane's links to Sentinel, first, and to each Redis server. Sentinel's answers name the links in their place. */
export async function linkRedis({ url, servers }: SentinelGroup): Promise<[Link, ...Link[]]> {
  const links = await Promise.all(servers.map((server) => Link.to(server.url)));
  const ports = new Map(servers.map((server, index) => [new URL(server.url).port, new URL(links[index]!.url).port]));
  const redirect = (answer: Buffer): Buffer => {
    const text = answer.toString('latin1').replace(/\$\d\r\n(\d+)\r\n/g, (whole, port: string) => {
      const linked = ports.get(port);
      return linked ? `$${linked.length}\r\n${linked}\r\n` : whole;
    });
    return Buffer.from(text, 'latin1');
  };
  return [await Link.to(url, redirect), ...links];
}
