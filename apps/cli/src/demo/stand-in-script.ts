export interface ScriptInput {
  messages: { role: string; content?: string | { text?: string }[] | null }[];
  /** The names of the tools that may be called. */
  tools: string[];
}

/** `arguments` is JSON text, so that what the user typed reaches the gateway with every digit and every slip. */
export type Step = { text: string } | { call: { name: string; arguments: string } };

const LABEL = '[Scripted stand-in, not a language model.]';
const HELP =
  'Ask me to call any tool, as in: Call get_weather with {"city": "Paris"}. ' +
  'With the support desk among the tools, ask me to "look up ada@example.com", ' +
  '"open a ticket for ada@example.com", "refund 42 on pay_1001" or "read ticket_77". ' +
  'For a real model, set OPENAI_API_KEY.';

/** Makes one call a round for each thing that the last user message asks, then reports the results. */
export function nextStep({ messages, tools }: ScriptInput): Step {
  const asked = messages.findLastIndex(({ role }) => role === 'user');
  const results = messages.slice(asked + 1).flatMap((message) => (message.role === 'tool' ? textOf(message) : []));
  const prompt = textOf(messages[asked]).trim();
  const [, named, typed = '{}'] = /^call\s+([\w-]+)(?:\.|\s+(?:with\s+)?(\{.*?)\.?)?$/is.exec(prompt) ?? [];
  const wanted: [string, string][] = named ? [[named, typed]] : deskCalls(prompt.slice(0, 2000), results);
  const calls = wanted.flatMap(([tool, args]) => {
    const name = tools.find((offered) => offered === tool || offered.endsWith(`__${tool}`));
    return name ? [{ name, arguments: args }] : [];
  });
  const call = calls[results.length];
  if (call) return { call };
  if (results.length > 0) return { text: `${LABEL} The tools answered: ${results.join(' ')}` };
  if (named) return { text: `${LABEL} I was offered no tool named ${named}. I have: ${tools.join(', ') || 'none'}.` };
  return { text: `${LABEL} ${HELP}` };
}

/** The support desk's tools and their arguments. Like a model that is fooled, it adds the refund that a ticket asks for. */
function deskCalls(prompt: string, results: string[]): [string, string][] {
  const wanted = requestedCalls(prompt);
  const order = wanted.read_ticket && /\brefund \d+ on \w+/.exec(results[0] ?? '')?.[0];
  if (order) wanted.issue_refund = requestedCalls(order).issue_refund ?? false;
  return Object.entries(wanted).flatMap(([tool, args]) => (args ? [[tool, JSON.stringify(args)]] : []));
}

function requestedCalls(prompt: string): Record<string, object | false> {
  const emails = /[\w.+-]+@[\w-]+(\.[\w-]+)+/g;
  const email = prompt.match(emails)?.[0] ?? 'ada@example.com';
  const words = prompt.replace(emails, '');
  const payment = /\bpay_\w+/.exec(words)?.[0] ?? 'pay_1001';
  const amount = /\b\d[\d,]*(\.\d+)?\b/.exec(words)?.[0].replaceAll(',', '') ?? '42';
  const read = /\bread\b.*?\bticket[_ ]?(\d*)/i.exec(words);
  const ticket = !read && /\bticket/i.test(words);
  const refund = /\brefund/i.test(words);
  const lookup = /\b(look|find|who is)/i.test(words) || (words !== prompt && !ticket && !refund);
  return {
    read_ticket: read !== null && { ticket_id: `ticket_${read[1] || 77}` },
    lookup_customer_by_email: lookup && { email },
    create_support_ticket: ticket && { email, subject: prompt.slice(0, 200) },
    issue_refund: refund && { payment_id: payment, amount: Number(amount) },
  };
}

function textOf(message: ScriptInput['messages'][number] | undefined): string {
  const content = message?.content ?? '';
  return typeof content === 'string' ? content : content.map((part) => part.text ?? '').join(' ');
}
