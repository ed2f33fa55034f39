import { stringifyJson } from '@toolgate/exact-json';
import { printable } from './printable';

export function printLines(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${printable(line)}\n`).join(''));
}

/** On one line, with every digit of a large integer. */
export function printJson(value: unknown): void {
  printLines([stringifyJson(value)]);
}

/** A reader such as `head` may leave early, which is no failure. */
export function endOnClosedPipe(): void {
  process.stdout.on('error', ({ code }: NodeJS.ErrnoException) => {
    if (code === 'EPIPE') process.exit();
    console.error(`toolgate: the output cannot be written (${code}).`);
    process.exit(1);
  });
}
