import { Option, type Command } from 'commander';
import type { ApplyOptions } from '../config-file/apply';
import type { ExportOptions } from '../config-file/export-config';
import { CLIENT_NAMES } from '../import/client-names';
import type { ImportOptions } from '../import/import-servers';
import type { ApprovalsOptions, DecisionOptions } from '../inspect/approvals';
import type { CallsOptions } from '../inspect/calls';
import type { ConnectionsOptions } from '../inspect/connections';
import type { DownloadOptions } from '../inspect/download-audit';
import type { EraseOptions } from '../inspect/erase-user';
import type { SignInsOptions } from '../inspect/mcp-sign-ins';
import type { ListOptions } from '../inspect/print-list';
import type { SearchOptions } from '../inspect/search-tools';
import { addSignInCommands } from '../sign-in/add-sign-in-commands';
import { addSinkCommands } from '../sinks/add-sink-commands';
import { addSpendingCommands } from '../spending/add-spending-commands';
import { addWebhookCommands } from '../webhooks/add-webhook-commands';
import { paged, remote } from './command-options';
import type { RemoteOptions } from './connect';

/** The subcommands that call the admin API. */
export function addRemoteCommands(program: Command): void {
  addConfiguration(program);
  addCalls(program);
  addApprovals(remote(program, 'approvals').description('list and decide held calls'));
  addClients(program.command('clients').description("list and revoke users' sign-ins with MCP clients"));
  addConnections(remote(program, 'connections').description("list and revoke users' connections to sources"));
  addErasure(program);
  addSources(program.command('sources').description('work with registered MCP servers'));
  addSpendingCommands(program);
  addToolSearch(program);
  addWebhookCommands(program);
  addSinkCommands(program);
  addSignInCommands(program);
}

function addErasure(program: Command): void {
  remote(program, 'erase')
    .description("erase one user's name, arguments and results from everything that a tenant keeps")
    .argument('<user>', 'exactly as the log names them')
    .option('--yes', 'go ahead; it cannot be undone')
    .action(async (user: string, options: EraseOptions) =>
      (await import('../inspect/erase-user')).eraseUser(user, options),
    );
}

function addToolSearch(program: Command): void {
  remote(program, 'tools')
    .description("search the visible tools of all sources, as a model's search does")
    .argument('<words...>', 'what the tool does, or its name')
    .option('--limit <count>', 'the most to list, up to 100; default: 10')
    .action(async (words: string[], options: SearchOptions) =>
      (await import('../inspect/search-tools')).searchTools(words, options),
    );
}

function addClients(clients: Command): void {
  const load = (): Promise<typeof import('../inspect/mcp-sign-ins')> => import('../inspect/mcp-sign-ins');
  paged(remote(clients, 'list'))
    .description('list sign-ins, newest first')
    .option('--user <user>', "only this user's")
    .action(async (options: SignInsOptions) => (await load()).listSignIns(options));
  remote(clients, 'revoke')
    .description('revoke one sign-in')
    .argument('<id>', "the sign-in's id")
    .action(async (id: string, options: RemoteOptions) => (await load()).revokeSignIn(id, options));
  remote(clients, 'sign-out')
    .description("revoke all of a user's sign-ins")
    .argument('<user>', 'as the log names them')
    .action(async (user: string, options: RemoteOptions) => (await load()).signOutUser(user, options));
}

function addConnections(connections: Command): void {
  const load = (): Promise<typeof import('../inspect/connections')> => import('../inspect/connections');
  connections.configureHelp({ showGlobalOptions: true });
  paged(connections.command('list', { isDefault: true }))
    .description('list connections (the default); takes --source, --user, --limit and --cursor')
    .option('--source <label>', 'to this source')
    .option('--user <user>', 'of this user')
    .action(async (_, list: Command) => (await load()).listConnections(list.optsWithGlobals<ConnectionsOptions>()));
  connections
    .command('revoke')
    .description("destroy a connection's tokens")
    .argument('<id>', "the connection's id")
    .action(async (id: string) => (await load()).revokeConnection(id, connections.opts<RemoteOptions>()));
}

function addSources(sources: Command): void {
  remote(sources, 'check')
    .description('connect to a source, and say which step fails: address, TLS, auth, handshake or listing')
    .argument('<label>', "the source's label")
    .action(async (label: string, options: RemoteOptions) =>
      (await import('../inspect/check-source')).checkSource(label, options),
    );
  for (const list of ['resources', 'prompts'] as const) {
    paged(remote(sources, list))
      .description(`list a source's ${list}, and whether MCP clients are offered each`)
      .argument('<label>', "the source's label")
      .action(async (label: string, options: ListOptions) =>
        (await import('../inspect/source-items')).listSourceItems(label, list, options),
      );
  }
  paged(remote(sources, 'changes'))
    .description("show a source's new and changed tools and instructions that nobody has accepted")
    .argument('[label]', "the source's label; without one, each source's are counted")
    .action(async (label: string | undefined, options: ListOptions) =>
      (await import('../inspect/tool-changes')).listToolChanges(label, options),
    );
  remote(sources, 'accept')
    .description('accept new or changed tools and instructions')
    .argument('<label>', "the source's label")
    .argument('<fingerprints...>', 'as `sources changes` prints them')
    .action(async (label: string, fingerprints: string[], options: RemoteOptions) =>
      (await import('../inspect/tool-changes')).acceptToolChanges(label, fingerprints, options),
    );
}

export function addAuditDownloads(audit: Command): void {
  const download = (name: string, description: string): Command =>
    remote(audit, name)
      .description(description)
      .option('-o, --output <file>', 'write to this file')
      .action(async (options: DownloadOptions) =>
        (await import('../inspect/download-audit')).downloadAudit(name, options),
      );
  filtered(download('export', 'print every event, or those of the calls that match, oldest first'))
    .option('--after <seq>', 'only later events')
    .addOption(new Option('--format <format>', 'default: jsonl').choices(['jsonl', 'csv']).conflicts('json'));
  download('checkpoint', 'print the signed head of the chain');
  download('public-key', 'print the key that verifies checkpoints');
}

function addConfiguration(program: Command): void {
  remote(program, 'apply', "default: the file's tenant, else 'default'")
    .description('make a tenant match a file, all or nothing')
    .argument('<file>', 'YAML or JSON, with ${NAME} for environment variables')
    .option('--dry-run', 'print the changes and make none')
    .option('--force', 'also apply names that look misspelt')
    .action(async (file: string, options: ApplyOptions) => (await import('../config-file/apply')).apply(file, options));
  remote(program, 'export')
    .description("print a tenant's configuration as a file for apply, without secrets")
    .option('-o, --output <file>', 'write to this file; JSON if its name ends in .json')
    .action(async (options: ExportOptions) => (await import('../config-file/export-config')).exportConfig(options));
  remote(program, 'import')
    .description('add the MCP servers of an editor or coding agent as sources')
    .argument('<file>', "the client's own JSON, TOML or YAML file")
    .addOption(
      new Option('--from <client>', 'whose file it is, where its name and fields do not tell').choices(CLIENT_NAMES),
    )
    .option('--force', 'add a server even if one of its tool names looks misspelt')
    .option('--dry-run', 'print what would be added and add nothing')
    .option('--commands-file <file>', 'write the stdio servers to this new file, instead of printing them')
    .action(async (file: string, options: ImportOptions) =>
      (await import('../import/import-servers')).importServers(file, options),
    );
}

function filtered(command: Command): Command {
  return command
    .option('--source <label>', 'to this source')
    .option('--tool <name>', "to this tool, by the server's own name")
    .option('--user <user>', 'for this acting user')
    .option('--key <name>', 'made with this key')
    .option('--decision <decision>', 'allowed, denied, pending, approved, rejected or expired')
    .option('--outcome <outcome>', 'ok, tool_error, failed, unknown, not_run, input_required, running, lost or failure')
    .option('--run-id <id>', 'in this run')
    .option('--conversation <id>', 'in this conversation')
    .option('--approval-id <id>', 'held by this approval')
    .option('--approver <name>', 'decided by this member')
    .option('--approver-id <id>', 'decided by the member with this id, under any name')
    .option('--argument <value>', 'with this whole value anywhere in the arguments')
    .option('--from <time>', 'at or after an RFC 3339 time, or a day in UTC such as 2026-01-31')
    .option('--to <time>', 'at or before such a time or day');
}

function addCalls(program: Command): void {
  filtered(paged(remote(program, 'calls')))
    .description('list tool calls, newest first, or show one')
    .argument('[id]', 'the call to show in full')
    .action(async (id: string | undefined, options: CallsOptions) =>
      (await import('../inspect/calls')).calls(id, options),
    );
}

/** The shared options sit on `approvals` itself, so that they may come before or after a subcommand. */
function addApprovals(approvals: Command): void {
  const load = (): Promise<typeof import('../inspect/approvals')> => import('../inspect/approvals');
  const statuses = ['pending', 'approved', 'rejected', 'expired', 'all'];
  approvals.configureHelp({ showGlobalOptions: true });
  paged(approvals.command('list', { isDefault: true }))
    .description('list approvals, newest first (the default); takes --status, --limit and --cursor')
    .addOption(new Option('--status <status>', 'which ones').choices(statuses).default('pending'))
    .action(async (_, list: Command) => (await load()).listApprovals(list.optsWithGlobals<ApprovalsOptions>()));
  approvals
    .command('show')
    .description('show a held call in full, with its exact arguments')
    .argument('<id>', "the approval's id")
    .action(async (id: string) => (await load()).showApproval(id, approvals.opts<RemoteOptions>()));
  for (const verb of ['approve', 'reject']) {
    approvals
      .command(verb)
      .description(`${verb} a held call`)
      .argument('<id>', "the approval's id")
      .option('--reason <text>', 'kept in the audit log')
      .action(async (id: string, _, decision: Command) =>
        (await load()).decide(id, verb === 'approve', decision.optsWithGlobals<DecisionOptions>()),
      );
  }
}
