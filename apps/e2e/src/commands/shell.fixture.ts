import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { temporaryFolder } from '@toolgate/testing';
import { runCommand, type Embedded, type Finished, type Settings } from '../harness';

/** An operator's shell, with the environment that started Toolgate. The suites share one, since a start is slow. */
export class Shell {
  toolgate!: Embedded;
  folder!: ReturnType<typeof temporaryFolder>;

  get env(): Settings {
    return this.toolgate.policies[0].env;
  }

  run(args: string[], env: Settings = {}): Promise<Finished> {
    return runCommand(args, { ...this.env, ...env }, this.folder.path);
  }

  /** Standard output of a command that must succeed. */
  async output(args: string[], env?: Settings): Promise<string> {
    const { code, stdout, stderr } = await this.run(args, env);
    if (code !== 0) throw new Error(`toolgate ${args.join(' ')} exited with ${code}: ${stdout}${stderr}`);
    return stdout;
  }

  write(name: string, content: string | object): string {
    const text = typeof content === 'string' ? content : JSON.stringify(content, null, 2);
    writeFileSync(join(this.folder.path, name), text);
    return name;
  }

  read(name: string): string {
    return readFileSync(join(this.folder.path, name), 'utf8');
  }
}
