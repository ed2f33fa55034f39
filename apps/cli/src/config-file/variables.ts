import type { Environment } from '@toolgate/contracts';

/** A shorter value is no secret, and would turn up inside ordinary words. */
const MIN_SECRET_LENGTH = 8;

/** Text that `expand` gives back unchanged. */
export const literal = (text: string): string => text.replaceAll('${', () => '$${');

/** Replaces `${NAME}`, and remembers the values so that output can leave them out. */
export class Variables {
  private readonly used = new Map<string, string>();

  constructor(private readonly env: Environment) {}

  /** A blank variable counts as unset, since that is how CI systems pass a secret that is missing. */
  expand(text: string, report: (problem: string) => void): string {
    return text.replace(/\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?/g, (found, name: string | undefined) => {
      if (found === '$${') return '${';
      const value = name && Object.hasOwn(this.env, name) ? this.env[name] : undefined;
      if (value?.trim()) {
        this.used.set(value.trim(), found);
        return value;
      }
      report(
        name
          ? `the variable ${name} is ${value === undefined ? 'not set' : 'empty'}`
          : 'write a variable as ${NAME}, or $${ for those two characters themselves',
      );
      return found;
    });
  }

  /** Puts `${NAME}` back where its value shows. */
  hide(text: string): string {
    const secrets = [...this.used].filter(([value]) => value.length >= MIN_SECRET_LENGTH);
    secrets.sort(([a], [b]) => b.length - a.length);
    return secrets.reduce((hidden, [value, reference]) => hidden.replaceAll(value, () => reference), text);
  }
}
