import { setTimeout as sleep } from 'node:timers/promises';
import { startModel } from '@toolgate/testing';
import type { Draw } from './draw';
import { sourceOf, type CallArguments } from './ledger';
import { isMetered, ROUND, ROUND_TOKENS } from './plans';

/** Between the bill and the answer, so that faults find metered rounds in that state. */
const METERED_MS = 30;

export interface Provider {
  url: string;
  /** Every call of `purge` that the model asked for. */
  purgesAsked: CallArguments[];
  /** Tokens by month, tenant and metered user. A round is billed in full once it arrives, whatever becomes of it. */
  billed: Map<string, number>;
  stop(): Promise<unknown>;
}

/** Asked "TURN USER TOOL TOOL…", its model calls one tool a round, offered or not, and then repeats the results. */
export async function startProvider(draw: Draw): Promise<Provider> {
  const purgesAsked: CallArguments[] = [];
  const billed = new Map<string, number>();
  let requests = 0;
  const model = await startModel({
    async script({ body, headers, round, results }) {
      model.requests.length = 0;
      const request = requests++;
      const tenant = String(headers.authorization).replace('Bearer key-of-', '');
      const prompt = (body as { messages: [{ content: string }] }).messages[0].content;
      const [turn = '', user = '', ...tools] = prompt.split(' ');
      if (isMetered(user)) {
        const payer = `${new Date().toISOString().slice(0, 7)} ${tenant} ${user}`;
        billed.set(payer, (billed.get(payer) ?? 0) + ROUND_TOKENS);
        await sleep(METERED_MS);
      }
      // A round that its provider breaks off has no count, so a budget could only estimate it.
      const fault = !isMetered(user) && draw('model', request) < 0.005 ? 'reset' : undefined;
      const tool = tools[round];
      if (!tool) return { text: [`<${tenant} ${turn}>`, ...results], usage: ROUND, fault };
      const amount = tool === 'pay' && { amount: 20 + Math.floor(60 * draw('amount', request)) };
      const args = { tenant, user, turn, step: round, ...amount, asked_at: Date.now() };
      if (tool === 'purge') purgesAsked.push(args);
      return { calls: [{ name: `${sourceOf(tool)}__${tool}`, arguments: args }], usage: ROUND, fault };
    },
  });
  return { url: model.url, purgesAsked, billed, stop: () => model.stop() };
}
