// The MCP server of a chaos run. Arguments: its port, and the ledger file, which outlives it.
import { appendFileSync, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { startMcpServer, type ScriptedMcpServer, type ScriptedTool } from '@toolgate/testing';
import { TOOLS, type CallArguments, type LedgerEntry } from './ledger';

/** Between the effect and the answer, so that faults find calls in that state. */
const WORK_MS = 15;

const [port, path] = process.argv.slice(2);
const ledger = openSync(path!, 'a');
const tools = TOOLS.map((tool): ScriptedTool => ({
  name: tool,
  async run(given, { headers, meta }) {
    const entry: LedgerEntry = {
      tenant: String(headers['x-account']).replace('account-of-', ''),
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
const server: ScriptedMcpServer = await startMcpServer({ tools }, Number(port));
console.log('Listening');
