import type { CheckStep, SourceCheck } from '@toolgate/contracts';
import { connect, pathName, type RemoteOptions } from '../remote/connect';
import { printJson, printLines } from '../terminal/print';

const ADVICE: Record<CheckStep, string> = {
  address: "Check the URL or command, that the server runs, and that the tenant's egress allows it.",
  tls: 'Check the scheme and the certificate. NODE_EXTRA_CA_CERTS makes Toolgate trust a private authority.',
  auth: "Check the source's headers, or connect its OAuth in the console.",
  handshake: "Check that the URL's path is the MCP endpoint, and the source's transport.",
  listing: "There is no usable tool list. Look at the MCP server's own log, or at the OpenAPI document.",
};

export async function checkSource(label: string, options: RemoteOptions): Promise<void> {
  const { admin, path } = await connect(options);
  const check = await admin.send<SourceCheck>('POST', `${path}/sources/${pathName('A label', label)}/check`);
  if (!check.ok) process.exitCode = 1;
  if (options.json) return printJson(check);
  const verdict = check.step
    ? [`FAILED at ${check.step}: ${check.message}`, ADVICE[check.step]]
    : [`OK: ${label} answered in ${check.duration_ms} ms. ${check.message}`];
  printLines([...verdict, ...check.warnings.map((warning) => `Warning: ${warning}`)]);
}
