import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

/** The process namespace ends whatever an agent leaves running. `ip` is often outside a user's PATH. */
const UNSHARE = [
  ...['--user', '--map-root-user', '--net', '--pid', '--mount-proc', '--kill-child'],
  ...['sh', '-ec', 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up; "$@"', 'sh'],
];

/** Why no namespace can be made here, if none can. */
export function namespaceProblem(): string | undefined {
  const { status, error, stderr } = spawnSync('unshare', [...UNSHARE, 'true'], { encoding: 'utf8' });
  return status === 0 ? undefined : (error?.message ?? stderr.trim());
}

/** Runs a program in a new network that has only loopback, and gives its exit code. */
export function runInNamespace(program: readonly string[]): number {
  return spawnSync('unshare', [...UNSHARE, ...program], { stdio: ['ignore', 'inherit', 'inherit'] }).status ?? 1;
}

/** Throws if this process can reach any network but its own loopback. */
export function requireOnlyLoopback(): void {
  const names = Array.from(readFileSync('/proc/net/dev', 'utf8').matchAll(/^\s*([^\s:]+):/gm), ([, name]) => name);
  // Kernels with tunnel modules put these in every namespace. They are down, and have nothing to carry them.
  const others = names.filter(
    (name) => !/^(lo|(sit|tunl|gre|gretap|erspan|ip_vti|ip6_vti|ip6tnl|ip6gre)0)$/.test(name!),
  );
  if (others.length > 0) throw new Error(`The agents must not run with the network interfaces ${others.join(', ')}.`);
}
