/** The exit code for a command that was given wrongly, or whose input cannot be read. */
export const USAGE = 2;

/** Ends a command with a plain message. */
export class CommandError extends Error {
  override readonly name = 'CommandError';

  constructor(
    message: string,
    readonly exitCode = 1,
  ) {
    super(message);
  }
}
