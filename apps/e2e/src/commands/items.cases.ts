import { openItems } from '../defaults/items.fixture';
import type { Shell } from './shell.fixture';

export function describeItems(shell: Shell): void {
  it("lists a source's prompts, with whether each is visible", async () => {
    const { tenant } = await openItems(shell.toolgate, { source: { allowed_prompts: ['greet'] } });
    expect(await shell.output(['sources', 'prompts', 'depot', '--tenant', tenant.name])).toMatch(
      /^NAME +VISIBLE +TITLE\ngreet +yes *\nfire +no: not_allowed *\n$/,
    );
  });
}
