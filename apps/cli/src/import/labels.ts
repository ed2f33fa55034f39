interface Labelled {
  name: string;
  label: string;
}

export function legalLabel(name: string): string {
  if (/^[\w-]{1,64}$/.test(name)) return name;
  const words = name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .match(/[A-Za-z\d-]+/g);
  return words?.join('_').slice(0, 64) ?? 'server';
}

/** A name that is already legal keeps its label, and the others get a number. */
export function separateLabels(servers: Labelled[]): void {
  const taken = new Set<string>();
  const isRenamed = ({ name, label }: Labelled): number => Number(name !== label);
  for (const server of servers.sort((a, b) => isRenamed(a) - isRenamed(b))) {
    const stem = server.label.slice(0, 59);
    for (let count = 2; taken.has(server.label); count++) server.label = `${stem}_${count}`;
    taken.add(server.label);
  }
}
