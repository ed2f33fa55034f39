import { unescape } from 'node:querystring';

/** An item is a resource or a prompt. Policy and the log name it `resource:URI` or `prompt:NAME`, in a tool's place. */
export type ItemKind = 'resource' | 'prompt';

export function itemName(kind: ItemKind, own: string): string {
  return `${kind}:${own}`;
}

export function itemKindOf(name: string): ItemKind | undefined {
  return name.startsWith('resource:') ? 'resource' : name.startsWith('prompt:') ? 'prompt' : undefined;
}

/** A URI without the escapes that change nothing of its meaning. */
export function plainUri(uri: string): string {
  try {
    return decodeURI(uri);
  } catch {
    return uri;
  }
}

/**
 * A resource's name as the most lenient server would read it: decoded, in lower case, and with no `localhost`, `.`
 * segment, or doubled or final slash.
 */
export function foldResourceName(name: string): string {
  return unescape(name)
    .normalize()
    .toLowerCase()
    .replace(/[/\\]+/g, '/')
    .replace(/^resource:file:\/localhost\//, 'resource:file:/')
    .replace(/\/\.(?=\/|$)/g, '')
    .replace(/\/$/, '');
}

/** The folded names that a server could take this one for: as written or as a URL, with or without its query. */
export function resourceReadings(name: string): string[] {
  const parsed = URL.parse(name.slice(itemName('resource', '').length));
  const spellings = (parsed ? [name, itemName('resource', parsed.href)] : [name]).flatMap((whole) => [
    whole,
    whole.replace(/#.*/s, ''),
    whole.replace(/[?#].*/s, ''),
  ]);
  return Array.from(new Set(spellings), foldResourceName);
}
