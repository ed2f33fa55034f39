import { DEMO_PATH } from '@toolgate/contracts';
import { startSupportDesk } from '@toolgate/support-desk';
import type { AdminClient } from '../admin-api/admin-client';
import { DEFAULT_TENANT } from '../server/seed-default-tenant';
import type { CloseOnExit } from '../server/serve';
import { STAND_IN, startStandInModel } from './stand-in-model';

export const DESK_LABEL = 'demo_desk';

const DESK = `${DEFAULT_TENANT}/sources/${DESK_LABEL}`;
const MODEL = `${DEFAULT_TENANT}/providers/${STAND_IN}`;

/** The demo knows its own entries by these URLs, so it never touches one that an operator has pointed elsewhere. */
const DESK_URL = /^http:\/\/127\.0\.0\.1:(\d+)\/toolgate-demo\/mcp$/;
const MODEL_URL = /^http:\/\/127\.0\.0\.1:(\d+)\/toolgate-demo\/v1$/;

const REFUND = [`${DESK_LABEL}/issue_refund`];
const RULES = [
  { name: 'refunds-need-approval', tools: REFUND, effect: 'approve', message: 'A person must approve each refund.' },
  {
    name: 'daily-refund-cap',
    tools: REFUND,
    limit: { sum: 'args.amount', per: 'args.payment_id', window_seconds: 86_400, max: 10_000 },
    effect: 'deny',
    message: 'At most 10000 of a payment is refunded in a day.',
  },
  {
    name: 'refund-asked-by-a-ticket',
    tools: REFUND,
    when: 'run.tainted && !trusted(args.payment_id)',
    effect: 'approve',
    message: "Only a customer's ticket names this payment.",
  },
];

/** Which parts of the demo are running. */
export interface Demo {
  standIn: boolean;
  desk: boolean;
}

interface DemoOptions {
  firstStart: boolean;
  /** A function, since the gateway starts after the demo. The desk asks at its first tool call. */
  gatewayUrl: () => string;
}

/**
 * The stand-in model runs while `default` has no other provider. The support desk is registered on a first start
 * with no provider, and runs for as long as its source is there.
 */
export async function runDemo(admin: AdminClient, closeOnExit: CloseOnExit, options: DemoOptions): Promise<Demo> {
  if (!(await admin.find(DEFAULT_TENANT))) return { standIn: false, desk: false };
  const standIn = await runStandIn(admin, closeOnExit);
  return { standIn, desk: await runDesk(admin, closeOnExit, standIn && options.firstStart, options.gatewayUrl) };
}

async function runStandIn(admin: AdminClient, closeOnExit: CloseOnExit): Promise<boolean> {
  const providers = await admin.list<{ name: string; base_url: string }>(`${DEFAULT_TENANT}/providers`);
  const own = providers.find(({ name, base_url }) => name === STAND_IN && MODEL_URL.test(base_url));
  if (providers.some((provider) => provider !== own)) {
    if (own) await admin.send('DELETE', MODEL);
    return false;
  }
  const port = MODEL_URL.exec(own?.base_url ?? '')?.[1];
  const { url } = closeOnExit(await preferringPort(port, (port) => startStandInModel(port, DEMO_PATH)));
  // It serves one exact name, so it takes no request that is meant for a provider added later.
  if (url !== own?.base_url) await admin.send('PUT', MODEL, { kind: 'openai', base_url: url, models: [STAND_IN] });
  return true;
}

async function runDesk(
  admin: AdminClient,
  closeOnExit: CloseOnExit,
  register: boolean,
  gatewayUrl: () => string,
): Promise<boolean> {
  const source = await admin.find<{ url: string | null }>(DESK);
  const port = DESK_URL.exec(source?.url ?? '')?.[1];
  if (source ? !port : !register) return false;

  const trust = { issuer: 'urn:toolgate:default', jwksUrl: () => `${gatewayUrl()}/.well-known/jwks.json` };
  const { url } = closeOnExit(
    await preferringPort(port, (port) => startSupportDesk({ port, basePath: DEMO_PATH, trust })),
  );
  if (source) {
    if (source.url !== url) await admin.send('PATCH', DESK, { url });
    return true;
  }
  // The rules go first, so that an interrupted start cannot leave the source without them.
  await admin.send('PUT', `${DEFAULT_TENANT}/rules`, { rules: RULES });
  const description = 'An example support desk.';
  await admin.send('PUT', DESK, { url, description, sign_context: true, untrusted_tools: ['read_ticket'] });
  return true;
}

/** Listens on the port of the last start, if it is free, so that the source's URL and pending approvals stay valid. */
async function preferringPort<T>(port: string | undefined, listen: (port: number) => Promise<T>): Promise<T> {
  try {
    return await listen(Number(port ?? 0));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    return listen(0);
  }
}
