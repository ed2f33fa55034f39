import type { Environment, PolicyPlane } from '@toolgate/contracts';
import { startGateway } from '@toolgate/gateway';
import { reachableUrl } from '../admin-api/reachable-url';
import { explainListenError } from '../server/explain-listen-error';
import type { CloseOnExit } from '../server/serve';

export async function gateway(env: Environment, closeOnExit: CloseOnExit): Promise<string> {
  const url = await openGateway(env, closeOnExit);
  console.log(`Gateway: ${url}`);
  return url;
}

/** Gives the gateway's URL. Without `plane` it connects to TOOLGATE_POLICY_URL. */
export async function openGateway(env: Environment, closeOnExit: CloseOnExit, plane?: PolicyPlane): Promise<string> {
  const { url } = closeOnExit(await startGateway({ env, plane }).catch(explainListenError('TOOLGATE_GATEWAY_PORT')));
  return reachableUrl(url);
}
