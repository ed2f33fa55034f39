import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder, type TemporaryFolder } from '@toolgate/testing';
import { cleanEnv, DIST, runCommand, sharedToolgate, type Finished, type Settings, type Toolgate } from '../harness';

/** An operator's shell on the machine that runs Toolgate: the port is in its environment, and the token in a folder. */
export class Shell {
  toolgate!: Toolgate;
  folder!: TemporaryFolder;
  env!: Settings;
  private host!: ChildProcess;

  async open(): Promise<void> {
    this.folder = temporaryFolder('commands');
    this.host = fork(new URL('./command-host.js', import.meta.url).pathname, [join(DIST, 'toolgate.js')], {
      execArgv: [],
      env: cleanEnv(),
    });
    this.toolgate = await sharedToolgate();
    const { url, token } = this.toolgate.admin;
    this.write('secrets.json', { version: 1, admin_token: token });
    this.env = { TOOLGATE_DATA_DIR: this.folder.path, TOOLGATE_POLICY_PORT: new URL(url).port };
  }

  async close(): Promise<void> {
    this.host.kill();
    await this.folder.remove();
  }

  /** Runs the built command in a process that has it loaded already. Await each run before starting the next. */
  async run(args: string[], env: Settings = {}): Promise<Finished> {
    this.host.send({ args, env: cleanEnv({ ...this.env, ...env }), cwd: this.folder.path });
    const [finished] = await once(this.host, 'message');
    return finished;
  }

  /** Runs the built command in a process of its own, which takes about a second. */
  runInNewProcess(args: string[]): Promise<Finished> {
    return runCommand(args, this.env, this.folder.path);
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
