import { SECRET_MASK } from '@toolgate/contracts';
import type { Planned } from './plan-import';

/** The stdio servers as TOOLGATE_COMMANDS_FILE holds them. Null if there are none. */
export function commandsFile(plan: readonly Planned[], tenant: string, form: 'with values' | 'masked'): object | null {
  const shown = (value: string): string => (form === 'masked' && !/^\$\{\w+\}$/.test(value) ? SECRET_MASK : value);
  const commands = plan.flatMap(({ label, command }) => {
    if (!command) return [];
    const env = Object.fromEntries(Object.entries(command.env).map(([name, value]) => [name, shown(value)]));
    return [[label, { ...command, env, tenants: [tenant] }] as const];
  });
  return commands.length > 0 ? { version: 1, commands: Object.fromEntries(commands) } : null;
}
