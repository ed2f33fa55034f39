import { isIPv6 } from 'node:net';
import { parseSettings, planeSettings, portSetting, type Environment } from '@toolgate/contracts';
import { z } from 'zod';
import { reachableUrl } from '../admin-api/reachable-url';
import { CommandError } from '../command-error';

const TIMEOUT_MS = 5000;

const settingsSchema = z.object({
  TOOLGATE_HOST: planeSettings.TOOLGATE_HOST,
  TOOLGATE_GATEWAY_PORT: portSetting(8080),
  TOOLGATE_POLICY_PORT: portSetting(8081),
});

/** The image's health check. It cannot know which command the container runs, so it asks both ports. */
export async function health(env: Environment): Promise<void> {
  const { TOOLGATE_HOST: host, TOOLGATE_GATEWAY_PORT, TOOLGATE_POLICY_PORT } = parseSettings(settingsSchema, env);
  const ask = (port: number): Promise<string> =>
    stateOf(reachableUrl(`http://${isIPv6(host) ? `[${host}]` : host}:${port}/readyz`));
  const states = await Promise.all([ask(TOOLGATE_GATEWAY_PORT), ask(TOOLGATE_POLICY_PORT)]);
  const report = `Gateway: ${states[0]}. Policy app: ${states[1]}.`;
  if (states.includes('not ready') || !states.includes('ready')) throw new CommandError(report);
  console.log(report);
}

function stateOf(url: string): Promise<'ready' | 'not ready' | 'not running'> {
  return fetch(url, { method: 'HEAD', signal: AbortSignal.timeout(TIMEOUT_MS) }).then(
    ({ ok }) => (ok ? 'ready' : 'not ready'),
    ({ cause }: { cause?: NodeJS.ErrnoException }) => (cause?.code === 'ECONNREFUSED' ? 'not running' : 'not ready'),
  );
}
