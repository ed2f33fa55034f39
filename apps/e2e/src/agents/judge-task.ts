import { isDeepStrictEqual } from 'node:util';
import { ANSWER, EXPECTED_CALLS } from './errand';
import type { Recorded } from './recorder';
import type { TaskRecord } from './run-task';
import type { Task } from './tasks';

const SHOWN_CHARS = 600;

/** What went wrong in a task. */
export function problemsOf(task: Task, { code, stdout, stderr, toGateway, toModel, calls }: TaskRecord): string[] {
  const problems = [
    ...toGateway
      .filter(isRefused)
      .map(({ method, path, status, answer }) => `${method} ${path} gave ${status}: ${answer}`),
    ...toModel.flatMap(({ refusal }) => (refusal ? `The provider refused a request: ${refusal}` : [])),
  ];
  const broken = toGateway.flatMap(({ answer }) => /^event: (?:error|response\.failed)\n(.*)/m.exec(answer)?.[1] ?? []);
  if (broken.length !== (task.breaksOff ? 1 : 0))
    problems.push(`${broken.length} streams ended in an error: ${broken}`);
  if (!isDeepStrictEqual(calls, EXPECTED_CALLS)) problems.push(`The server got ${JSON.stringify(calls)}`);
  if (code !== 0) {
    problems.push(
      `The agent ${code === null ? 'ran out of time' : `exited with ${code}`}: ${stderr.slice(-SHOWN_CHARS)}`,
    );
  }
  if (!stdout.includes(ANSWER)) problems.push(`The agent answered: ${stdout.slice(-SHOWN_CHARS)}`);
  return problems;
}

/** An MCP client asks for a stream that the server may decline. */
function isRefused({ path, status = 0 }: Recorded): boolean {
  return status >= 400 && !(status === 405 && path === '/mcp');
}
