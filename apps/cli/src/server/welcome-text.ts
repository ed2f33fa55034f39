import { DESK_LABEL, type Demo } from '../demo/run-demo';
import { STAND_IN } from '../demo/stand-in-model';

interface Welcome {
  gatewayUrl: string;
  policyUrl: string;
  folder: string;
  /** The token, or where to find it. */
  adminToken: string;
  /** Only a first start has one to show. */
  key: string | null;
  demo: Demo;
}

/** What an embedded start prints once both planes listen. */
export function welcomeText({ gatewayUrl, policyUrl, folder, adminToken, key, demo }: Welcome): string {
  const request = {
    model: demo.standIn ? STAND_IN : 'gpt-4o-mini',
    messages: [{ role: 'user', content: demo.desk ? 'Look up ada@example.com' : 'Say hello.' }],
    tools: demo.desk ? [{ type: 'mcp', server_label: DESK_LABEL }] : undefined,
  };
  const addresses = [
    `  Gateway:      ${gatewayUrl}/v1`,
    `  Console:      ${policyUrl}/`,
    `  Data folder:  ${folder}`,
    `  Admin token:  ${adminToken}`,
    ...(key ? [`  API key:      ${key}`] : []),
  ];
  const curl = [
    `  curl ${gatewayUrl}/v1/chat/completions`,
    `-H "Authorization: Bearer ${key ?? '$TOOLGATE_KEY'}"`,
    `-H "Content-Type: application/json"`,
    `-d '${JSON.stringify(request)}'`,
  ];
  return [
    'Toolgate is running.',
    addresses.join('\n'),
    key && "The key belongs to the tenant 'default' and is shown only this once.",
    demo.standIn &&
      `No provider is configured, so the model '${STAND_IN}' is a scripted stand-in, not a language model.\n` +
        'Set OPENAI_API_KEY (and OPENAI_BASE_URL for another vendor), or add a provider in the console.',
    demo.desk &&
      `The source '${DESK_LABEL}' is an example support desk. Ask to look up a customer, to open a ticket\n` +
        'or to "refund 42 on pay_1001". A refund waits for approval in the console.\n' +
        '"Refund 11000 on pay_1001" passes a daily cap, and "read ticket_77" meets a prompt injection.',
    !demo.standIn && 'A key that you add in the console comes with a request for your own model and source.',
    demo.standIn ? 'Try it:' : 'Try it, with a model that your provider has:',
    curl.join(' \\\n    '),
  ]
    .filter(Boolean)
    .join('\n\n');
}
