import type { Command } from 'commander';
import type { ListOptions } from '../inspect/print-list';
import { paged, remoteWithoutTenant } from '../remote/command-options';
import type { RemoteOptions } from '../remote/connect';

export function addSignInCommands(program: Command): void {
  const load = (): Promise<typeof import('./sign-in')> => import('./sign-in');
  const signIn = program.command('sign-in').description('set up single sign-on, and see who is signed in');
  remoteWithoutTenant(signIn, 'show')
    .description('print the settings as a file for `sign-in apply`, without the secret')
    .action(async (options: RemoteOptions) => (await load()).showSignIn(options));
  remoteWithoutTenant(signIn, 'apply')
    .description('replace the settings with those of a file')
    .argument('<file>', 'YAML or JSON, with ${NAME} for environment variables')
    .action(async (file: string, options: RemoteOptions) => (await load()).applySignIn(file, options));
  remoteWithoutTenant(signIn, 'off')
    .description('delete the settings, and end every session')
    .action(async (options: RemoteOptions) => (await load()).turnOffSignIn(options));
  paged(remoteWithoutTenant(signIn, 'sessions'))
    .description('list who is signed in')
    .action(async (options: ListOptions) => (await load()).listSessions(options));
  remoteWithoutTenant(signIn, 'revoke')
    .description("end one session, or all of a member's")
    .argument('<id>', "the session's id or the member's")
    .action(async (id: string, options: RemoteOptions) => (await load()).revokeSession(id, options));
}
