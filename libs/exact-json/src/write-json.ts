export function writeJson(value: unknown, keysOf: (object: object) => string[]): string {
  if (typeof value === 'bigint') return value.toString();
  if (typeof value !== 'object' || value === null || value instanceof Date) return JSON.stringify(value ?? null);
  if (Array.isArray(value)) return `[${value.map((item) => writeJson(item, keysOf)).join(',')}]`;
  let members = '';
  for (const key of keysOf(value)) {
    const member = (value as Record<string, unknown>)[key];
    if (member !== undefined) members += `${members && ','}${JSON.stringify(key)}:${writeJson(member, keysOf)}`;
  }
  return `{${members}}`;
}
