import OpenAI from 'openai';
import { runProgram, type Toolgate } from '../harness';

/** The last key that a start printed. */
export const printedKey = (toolgate: Toolgate): string => [...toolgate.logs().matchAll(/API key: +(\S+)/g)].at(-1)![1]!;

export function printedClient(toolgate: Toolgate): OpenAI {
  return new OpenAI({ baseURL: `${toolgate.gateways[0].url}/v1`, apiKey: printedKey(toolgate), maxRetries: 0 });
}

/** Runs the last `curl` that a start printed, through a shell, and gives the parsed reply. */
export async function runPrintedCurl(toolgate: Toolgate): Promise<any> {
  const curl = toolgate
    .logs()
    .match(/^ +curl (.*\\\n)*.*/gm)!
    .at(-1)!;
  const env = { TOOLGATE_KEY: printedKey(toolgate), no_proxy: '127.0.0.1' };
  return JSON.parse((await runProgram(['sh', '-c', curl], { env })).stdout);
}
