// Preloaded into every client program. It ends the program before a package can connect beyond this machine.
import { Socket } from 'node:net';

const { connect } = Socket.prototype;

Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = typeof first === 'object' ? first.host : second;
  if (host !== '127.0.0.1') {
    console.error(new Error(`A client tried to connect to ${host}`));
    process.exit(1);
  }
  return connect.apply(this, args);
};
