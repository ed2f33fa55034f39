import { isIPv6 } from 'node:net';
import { parseSettings, planeSettings, portSetting, type Environment } from '@toolgate/contracts';
import { z } from 'zod';
import { AdminClient } from '../admin-api/admin-client';
import { reachableUrl } from '../admin-api/reachable-url';
import { CommandError, USAGE } from '../command-error';
import { secretsPath } from '../data-folder/generated-secrets';
import { dataFolderPath } from '../data-folder/open-data-folder';
import { readVersionedFile } from '../data-folder/versioned-file';

export interface RemoteOptions {
  url?: string;
  token?: string;
  tenant?: string;
  json?: boolean;
}

export interface Remote {
  admin: AdminClient;
  tenant: string;
  /** `/tenants/NAME`, to start paths with. */
  path: string;
}

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const listenSchema = z.object({ TOOLGATE_HOST: planeSettings.TOOLGATE_HOST, TOOLGATE_POLICY_PORT: portSetting(8081) });

/** Finds the policy app and a token: in the options, else where `toolgate start` would with this environment. */
export async function connect(options: RemoteOptions, env: Environment = process.env): Promise<Remote> {
  const tenant = options.tenant ?? 'default';
  const path = `/tenants/${tenant === '*' ? tenant : pathName('--tenant', tenant)}`;
  const named = options.url ?? firstOf(env.TOOLGATE_POLICY_URL);
  const url =
    named === undefined ? localUrl(env) : checkedUrl(options.url === named ? '--url' : 'TOOLGATE_POLICY_URL', named);
  const isLocal = named === undefined || LOOPBACK.test(new URL(url).hostname);
  const [token, origin] = await findToken(options, env, isLocal);
  if (!/^[\x20-\x7e]+$/.test(token)) throw new CommandError(`${origin}: must be printable ASCII, on one line.`, USAGE);
  return { admin: new AdminClient(url, token, origin), tenant, path };
}

/** Returns `name` if it is safe as one segment of a URL path. `what` names it in the error. */
export function pathName(what: string, name: string): string {
  if (/^[\w-]+$/.test(name)) return name;
  throw new CommandError(`${what}: must be letters, digits, underscores or hyphens.`, USAGE);
}

function firstOf(list: string | undefined): string | undefined {
  return list?.split(',').flatMap((item) => item.trim() || [])[0];
}

function localUrl(env: Environment): string {
  const { TOOLGATE_HOST: host, TOOLGATE_POLICY_PORT: port } = parseSettings(listenSchema, env);
  return reachableUrl(`http://${isIPv6(host) ? `[${host}]` : host}:${port}`);
}

function checkedUrl(origin: string, given: string): string {
  const url = URL.canParse(given) ? new URL(given) : null;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    throw new CommandError(`${origin}: must be an http:// or https:// URL, with no user-info or query.`, USAGE);
  }
  return url.origin + url.pathname.replace(/(\/admin\/v1)?\/?$/, '');
}

/** The data folder's token belongs to this machine's Toolgate, so it is never offered to another. */
async function findToken({ token }: RemoteOptions, env: Environment, isLocal: boolean): Promise<[string, string]> {
  if (token !== undefined) return [token.trim(), '--token'];
  const listed = firstOf(env.TOOLGATE_ADMIN_TOKEN);
  if (listed) return [listed, 'TOOLGATE_ADMIN_TOKEN'];
  const file = secretsPath(dataFolderPath(env));
  const stored = isLocal && (await readVersionedFile(file, z.object({ admin_token: z.string() })));
  if (stored) return [stored.admin_token, file];
  const looked = isLocal ? `, or set TOOLGATE_DATA_DIR (there is no ${file})` : '';
  throw new CommandError(`A member's token is needed: set TOOLGATE_ADMIN_TOKEN or give --token${looked}.`, USAGE);
}
