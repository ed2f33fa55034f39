import type { internalOperations } from '@toolgate/contracts';
import type { z } from 'zod';

type Ports = typeof internalOperations;
type Table = {
  [P in keyof Ports]: {
    [Name in keyof Ports[P]]:
      boolean | ((input: Ports[P][Name] extends { input: infer I } ? z.output<I> : never) => boolean);
  };
};

const REPEATABLE: Table = {
  feed: { changes: true, snapshot: true, reportCatalog: true, apiTools: true, keysUsed: true },
  credentials: { accessToken: true, userToken: true, exchangeToken: true, contextKeys: true },
  runs: {
    // A repeat would take the run that the first try adopted for that of a client which is still connected.
    adopt: false,
    reportClients: true,
    // A repeat would find the lease of the first try, and take it for another gateway's.
    claim: false,
    renew: true,
    // Events are stored once by id, a call is counted once, and folding a journal entry twice changes nothing.
    commit: ({ spend }) => spend.length === 0,
    // Outside a run, a rejection is told once, and the first try may have been that once.
    hold: ({ place }) => place !== null,
    approvals: true,
    shareResult: true,
    totals: true,
    recall: true,
    view: true,
    withdraw: true,
    cancelApproval: true,
    conversation: true,
    // Only the first place of a text counts.
    keepPassages: true,
    passages: true,
    keepResponse: true,
    response: true,
  },
  pauses: {
    read: true,
    ofRun: true,
    answer: true,
    keepAlive: true,
    expire: true,
    // A repeat of any of these would find the work of the first try, and take it for another request's.
    create: false,
    take: false,
    end: ({ unless_taken }) => !unless_taken,
  },
  // A repeat is told that it is one, and the gateway asks again for what it was granted.
  spending: { report: true },
  // An issuer takes its code once.
  userSignIn: { callback: false },
  mcpSignIn: {
    servers: true,
    register: true,
    authorize: true,
    consent: true,
    // A repeat would look like a stolen code or refresh token, and end the sign-in.
    token: false,
    revoke: true,
    readToken: true,
  },
  subscriptions: { add: true, remove: true, renew: true },
  userConnections: {
    link: true,
    open: true,
    clientDocument: true,
    list: true,
    // A repeat of any of these would find its state, confirmation or connection gone.
    callback: false,
    confirm: false,
    revoke: false,
  },
};

/** Whether running `port/operation` twice has the effect and the answer of running it once. */
export function isRepeatable(path: string, input: unknown): boolean {
  const [port, operation] = path.split('/') as [keyof Ports, string];
  const rule = (REPEATABLE[port] as Record<string, boolean | ((input: unknown) => boolean)>)[operation];
  return typeof rule === 'function' ? rule(input) : rule === true;
}
