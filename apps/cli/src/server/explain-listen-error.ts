import { CommandError } from '../command-error';

/** A `catch` handler that turns a failure to listen into a message naming the setting to change. */
export function explainListenError(portVariable: string): (error: unknown) => never {
  return (error) => {
    const { code, syscall, port, hostname } = error as NodeJS.ErrnoException & { port?: number; hostname?: string };
    const unknownHost = syscall === 'getaddrinfo' && hostname === process.env.TOOLGATE_HOST;
    if (unknownHost || (syscall === 'listen' && code !== 'EADDRINUSE' && code !== 'EACCES')) {
      throw new CommandError(`TOOLGATE_HOST: is not an address of this machine (${code}).`);
    }
    if (syscall !== 'listen') throw error;
    const problem = code === 'EADDRINUSE' ? 'is already in use' : 'needs privileges that this user lacks';
    throw new CommandError(`${portVariable}: port ${port} ${problem}. Set ${portVariable} to another port.`);
  };
}
