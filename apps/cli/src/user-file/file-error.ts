import { CommandError } from '../command-error';
import { printable } from '../terminal/printable';

export interface Problem {
  line?: number;
  field?: string;
  message: string;
}

const MAX_SHOWN = 20;

/** What is wrong in a file, one problem a line. */
export class FileError extends CommandError {
  constructor(path: string, problems: readonly Problem[]) {
    const lines = problems.slice(0, MAX_SHOWN).map(({ line, field, message }) => {
      const place = line === undefined ? path : `${path}, line ${line}`;
      return printable([place, field, message].filter(Boolean).join(': '));
    });
    if (problems.length > MAX_SHOWN) lines.push(`and ${problems.length - MAX_SHOWN} more`);
    super(lines.join('\n'));
  }
}
