import type { Toolgate } from '../harness';
import { ERAS } from '../harness/asking-server';
import { textOf } from '../mcp/mcp.fixture';
import { BOOKED, ELICITS, openAsking, WINDOW } from './questions.fixture';

export const clustered = true;

export default function (toolgate: Toolgate): void {
  it.each(ERAS)('takes the answer to a source of %s at any gateway', async (era) => {
    const gateway = toolgate.gateways.at(-1)!;
    const { ask, answer, rpc, begun } = await openAsking(toolgate, era);
    const { run_id, questions } = (await ask({ headers: ELICITS })).toolgate;
    await answer(questions[0].id, WINDOW, gateway);
    expect((await ask({ gateway, headers: { ...ELICITS, 'x-toolgate-run': run_id } })).text).toBe(BOOKED);

    const { requestState, inputRequests } = (await rpc('tools/call', { name: 'book' })).result;
    const inputResponses = { [Object.keys(inputRequests)[0]!]: WINDOW };
    const { result } = await rpc('tools/call', { name: 'book', requestState, inputResponses }, { gateway });
    expect([textOf(result), begun()]).toEqual([BOOKED, 2]);
  });
}
