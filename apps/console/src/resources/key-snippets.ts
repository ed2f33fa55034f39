export interface Example {
  gatewayUrl: string;
  key: string;
  model: string;
  /** Labels of the sources to name in the request. */
  sources: string[];
  /** More headers. */
  headers: Record<string, string>;
}

const json = JSON.stringify;
const shellWord = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** A first request with a key, by language. */
export function keySnippets({ gatewayUrl, key, model, sources, headers }: Example): Record<string, string> {
  const tools = sources.map((server_label) => ({ type: 'mcp', server_label }));
  const body = { model, messages: [{ role: 'user', content: 'What can you do?' }], ...(tools.length > 0 && { tools }) };
  const members = (join: string, indent: string): string =>
    Object.entries(body)
      .map(([name, value]) => `${indent}${name}${join}${json(value)},\n`)
      .join('');
  const baseUrl = json(`${gatewayUrl}/v1`);
  const option = (name: string): string => (Object.keys(headers).length > 0 ? `, ${name}${json(headers)}` : '');
  return {
    curl: [
      `curl ${shellWord(`${gatewayUrl}/v1/chat/completions`)}`,
      `-H 'Authorization: Bearer ${key}'`,
      ...Object.entries(headers).map(([name, value]) => `-H ${shellWord(`${name}: ${value}`)}`),
      `-H 'Content-Type: application/json'`,
      `-d ${shellWord(json(body))}`,
    ].join(' \\\n  '),
    Python: `from openai import OpenAI

client = OpenAI(base_url=${baseUrl}, api_key="${key}"${option('default_headers=')})
reply = client.chat.completions.create(\n${members('=', '    ')})
print(reply.choices[0].message.content)`,
    JavaScript: `import OpenAI from "openai";

const client = new OpenAI({ baseURL: ${baseUrl}, apiKey: "${key}"${option('defaultHeaders: ')} });
const reply = await client.chat.completions.create({\n${members(': ', '  ')}});
console.log(reply.choices[0].message.content);`,
  };
}
