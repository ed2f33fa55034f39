import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, runProgram, type Finished } from '../harness';

export const CHART = join(ROOT, 'deploy/helm/toolgate');

/** Runs Helm or kubectl with `folder` as its home, so that it knows no cluster but one in that folder's `kubeconfig`. */
export function runClient(folder: string, ...command: string[]): Promise<Finished> {
  return runProgram(command, { cwd: folder, env: { HOME: folder, KUBECONFIG: join(folder, 'kubeconfig') } });
}

/** `helm template` for a release named `toolgate`. */
export function renderChart(folder: string, values: object): Promise<Finished> {
  writeFileSync(join(folder, 'values.json'), JSON.stringify(values));
  return runClient(folder, 'helm', 'template', 'toolgate', CHART, '--values', 'values.json');
}
