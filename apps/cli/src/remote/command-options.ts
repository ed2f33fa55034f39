import { InvalidArgumentError, type Command } from 'commander';
import { endOnClosedPipe } from '../terminal/print';

export function remote(parent: Command, name: string, tenantHelp = "default: 'default'"): Command {
  return remoteWithoutTenant(parent, name).option('--tenant <name>', tenantHelp);
}

export function remoteWithoutTenant(parent: Command, name: string): Command {
  return parent
    .command(name)
    .option('--url <url>', 'the policy app; default: TOOLGATE_POLICY_URL, else that of `toolgate start`')
    .option('--token <token>', "a member's token; default: TOOLGATE_ADMIN_TOKEN, else the data folder's")
    .option('--json', 'print JSON')
    .hook('preAction', endOnClosedPipe);
}

export function paged(command: Command): Command {
  return command
    .option('--limit <count>', 'the most to list; default: 50', positiveCount)
    .option('--cursor <cursor>', 'go on where an earlier list ended');
}

export function positiveCount(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}
