// The MCP server of a chaos run. Arguments: its port, the ledger file, which outlives it, and its authorization server.
import { appendFileSync, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { startMcpServer, type ScriptedMcpServer, type ScriptedTool } from '@toolgate/testing';
import { readToken } from './accounts';
import { TOOLS, type CallArguments, type LedgerEntry } from './ledger';

/** Between the effect and the answer, so that faults find calls in that state. */
const WORK_MS = 15;

const [port, path, issuer] = process.argv.slice(2);
const ledger = openSync(path!, 'a');
const tools = TOOLS.map((tool): ScriptedTool => ({
  name: tool,
  async run(given, { headers, meta }) {
    const entry: LedgerEntry = {
      tenant: String(headers['x-account']).replace('account-of-', ''),
      account: readToken(headers.authorization)?.account,
      tool,
      args: given as unknown as CallArguments,
      callId: meta['toolgate/call_id'] as string,
      nonce: meta['toolgate/nonce'] as string,
      receivedAt: Date.now(),
    };
    appendFileSync(ledger, `${JSON.stringify(entry)}\n`);
    server.requests.length = server.calls.length = 0;
    await sleep(WORK_MS);
    return `<${entry.tenant} ${entry.args.turn}>`;
  },
}));
const server: ScriptedMcpServer = await startMcpServer(
  {
    tools,
    intercept: ({ path: route, headers }, response) =>
      route === '/vault' &&
      (readToken(headers.authorization)?.expiresAt ?? 0) < Date.now() &&
      response.writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${issuer}/resource"` }).end(),
  },
  Number(port),
);
console.log('Listening');
