import type { Pool } from 'undici';
import type { System } from './systems';
import type { Workload } from './workloads';

let prompts = 0;

/** Sends one request with a new prompt, and gives that prompt. It throws for a wrong answer. */
export async function ask(
  pool: Pool,
  path: string,
  workload: Workload,
  headersFor: System['headers'],
): Promise<string> {
  const prompt = `p${++prompts}`;
  const headers = { 'content-type': 'application/json', ...headersFor(prompt) };
  const reply = await pool.request({ method: 'POST', path, headers, body: JSON.stringify(workload.request(prompt)) });
  const text = await reply.body.text();
  if (reply.statusCode === 200 && workload.isRight(prompt, text)) return prompt;
  throw new Error(`Wrong answer to ${prompt}: ${reply.statusCode} ${text.slice(0, 500)}`);
}
