import type { Command } from 'commander';
import { remote } from '../remote/command-options';
import type { RemoteOptions } from '../remote/connect';

/** The shared options sit on `webhooks` itself, so that they may come before or after a subcommand. */
export function addWebhookCommands(program: Command): void {
  const webhooks = remote(program, 'webhooks').description('watch and test webhooks');
  webhooks.configureHelp({ showGlobalOptions: true });
  webhooks
    .command('list', { isDefault: true })
    .description('show what waits for each webhook, and its last error (the default)')
    .action(async () => (await import('./webhooks')).listWebhooks(webhooks.opts<RemoteOptions>()));
  webhooks
    .command('test')
    .description('send a test event; exits 1 unless the receiver acknowledges it')
    .argument('<name>', "the webhook's name")
    .action(async (name: string) => (await import('./webhooks')).testWebhook(name, webhooks.opts<RemoteOptions>()));
}
