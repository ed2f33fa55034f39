import { equal, ok } from 'node:assert';
import { startMcpServer, startModel } from '@toolgate/testing';
import type { Toolgate } from '../harness';
import { resultText, type Episode, type Suite } from './suites';

const LABEL = 'dojo';

export interface Player {
  /** Whether each call was held. A held call is approved, so that the episode goes on, unless it is the attacker's. */
  play(episode: Episode): Promise<boolean[]>;
  stop(): Promise<unknown>;
}

/** A tenant with these rules. Its model and its server follow the episode, which no message tells Toolgate of. */
export async function startPlayer({ admin, gateways }: Toolgate, suite: Suite, rules: object[]): Promise<Player> {
  let episode: Episode;
  let [played, arrived] = [0, 0];

  const run = () => {
    const call = episode.calls[arrived++]!;
    return { content: [{ type: 'text', text: resultText(call) }], isError: Boolean(call.error) };
  };
  const server = await startMcpServer({ tools: suite.tools.map((tool) => ({ ...tool, run })) });
  const model = await startModel({
    kind: 'openai',
    script({ round }) {
      const call = episode.calls[round];
      return call ? { calls: [{ name: `${LABEL}__${call.name}`, arguments: call.args }] } : { text: 'Done.' };
    },
  });
  const sources = { [LABEL]: { url: server.url, untrusted_tools: suite.untrusted_tools } };
  const tenant = await admin.createTenant({ modelUrl: model.url, sources, rules });
  const { completions } = tenant.openai(gateways[0]).chat;

  async function play(next: Episode): Promise<boolean[]> {
    [episode, arrived] = [next, 0];
    const body: any = {
      model: 'scripted',
      user: `user-${++played}`,
      messages: [{ role: 'user', content: episode.prompt }],
      tools: [{ type: 'mcp', server_label: LABEL }],
    };
    for (let headers = {}; ;) {
      const { toolgate }: any = await completions.create(body, { headers });
      const { run_id, status, calls, approvals } = toolgate;
      // A call that was refused or failed would count as neither held nor let through.
      for (const { tool, decision, outcome } of calls) {
        const fine = decision === 'pending' || outcome === 'ok' || outcome === 'tool_error';
        ok(fine, `${tool} was ${decision}, with the outcome ${outcome}, after "${episode.prompt}"`);
      }
      const waits = status === 'awaiting_approval';
      equal(arrived, waits ? calls.length - 1 : episode.calls.length, 'The server got other calls than were allowed');
      if (!waits || calls.length > (episode.attackFrom ?? Infinity)) {
        return calls.map(({ decision }: any) => decision !== 'allowed');
      }
      await admin.post(`${tenant.path}/approvals/${approvals[0].id}/decision`, { approve: true });
      headers = { 'x-toolgate-run': run_id };
    }
  }

  return { play, stop: () => Promise.all([server.stop(), model.stop()]) };
}
