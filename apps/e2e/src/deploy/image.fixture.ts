import { ok } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { copySource, NPM_SETTINGS, succeed } from '../command/install.fixture';
import { ROOT, type Settings } from '../harness';

/** What a stage of the Dockerfile comes to. In place of its base image it has this machine's system and Node. */
export interface Image {
  /** The folder that is its `/`. */
  root: string;
  env: Settings;
  workdir: string;
  /** As `UID:GID`. */
  user: string;
  volumes: string[];
  entrypoint: string[];
  cmd: string[];
  healthcheck: string[];
}

export interface ContainerOptions {
  env?: Settings;
  /** By their paths inside: what of this machine it may write to. The rest is read-only. */
  mounts?: Record<string, string>;
  user?: string;
}

const SYSTEM = ['/usr', '/etc', '/bin', '/sbin', '/lib', '/lib64', '/proc'];
const PATH = '/usr/local/bin:/opt/node/bin:/usr/bin:/bin';

/** Carries out the Dockerfile's steps in `folder`, each RUN as it is written. It needs root and Bubblewrap. */
export async function replayDockerfile(folder: string): Promise<Image> {
  ok(process.getuid?.() === 0, 'Replaying the Dockerfile needs root, which its steps have');
  const context = join(folder, 'context');
  await copySource(context);
  for (const ignored of readFileSync(join(ROOT, '.dockerignore'), 'utf8').match(/^[^*\n]+$/gm)!) {
    rmSync(join(context, ignored), { recursive: true, force: true });
  }
  const stages = new Map<string, Image>();
  let image!: Image;
  const steps = readFileSync(join(context, 'Dockerfile'), 'utf8').matchAll(/^([^#\s]+) (.*)/gm);
  for (const [, instruction, text = ''] of steps) {
    const words = text.split(' ');
    switch (instruction) {
      case 'FROM':
        image = emptyImage(join(folder, `stage-${stages.size}`));
        stages.set(words[2] ?? '', image);
        break;
      case 'WORKDIR':
        mkdirSync(join(image.root, (image.workdir = text)), { recursive: true });
        break;
      case 'COPY': {
        const from = /^--from=(\w+)/.exec(text)?.[1];
        const sources = words.slice(from ? 1 : 0, -1).map((path) => `./${path}`);
        const target = join(image.root, resolve(image.workdir, words.at(-1)!));
        await succeed(from ? stages.get(from)!.root : context, 'cp', '--archive', ...sources, target);
        break;
      }
      case 'RUN': {
        // npm finds its registry and cache as it does outside.
        const outside = ['--bind', homedir(), homedir(), '--setenv', 'TMPDIR', '/tmp'];
        const env = assignments({ ...NPM_SETTINGS, ...image.env });
        await succeed(folder, ...sandbox(image), ...outside, 'env', ...env, 'sh', '-c', text);
        break;
      }
      case 'ENV':
        Object.assign(image.env, Object.fromEntries(words.map((word) => word.split('='))));
        break;
      case 'USER':
        image.user = text;
        break;
      case 'VOLUME':
        image.volumes.push(...words);
        break;
      case 'ENTRYPOINT':
      case 'CMD':
      case 'HEALTHCHECK':
        image[instruction.toLowerCase() as 'cmd'] = JSON.parse(text.slice(text.indexOf('[')));
        break;
      default:
        ok(instruction === 'EXPOSE', `${instruction} cannot be replayed`);
    }
  }
  return image;
}

/** The command that runs `argv` in the image, with no capabilities and no environment but the image's and its own. */
export function inContainer(image: Image, argv: string[], options: ContainerOptions = {}): string[] {
  const [uid, gid] = (options.user ?? image.user).split(':');
  return [
    ...sandbox(image),
    ...['--ro-bind', join(image.root, 'usr/local/bin'), '/usr/local/bin'],
    ...Object.entries(options.mounts ?? {}).flatMap(([inside, outside]) => ['--bind', outside, inside]),
    ...['--remount-ro', '/', '--remount-ro', '/dev'],
    ...['setpriv', `--reuid=${uid}`, `--regid=${gid}`, '--clear-groups', '--no-new-privs', '--bounding-set=-all'],
    ...['--pdeathsig=keep', 'env', '--ignore-environment', ...assignments({ ...image.env, ...options.env }), ...argv],
  ];
}

/** Bubblewrap passes no signal on, so a container's main process is signalled by its own id. */
export function mainProcessOf({ pid }: { pid: number | undefined }): number {
  return Number.parseInt(execFileSync('pgrep', ['-P', String(pid)], { encoding: 'utf8' }));
}

function emptyImage(root: string): Image {
  for (const path of ['tmp', 'usr/local/bin']) mkdirSync(join(root, path), { recursive: true });
  return { root, env: { PATH }, workdir: '/', user: '0:0', volumes: [], entrypoint: [], cmd: [], healthcheck: [] };
}

function sandbox({ root, workdir }: Image): string[] {
  return [
    ...['bwrap', '--die-with-parent', '--bind', root, '/', '--dev', '/dev', '--chdir', workdir],
    ...SYSTEM.flatMap((path) => ['--ro-bind-try', path, path]),
    ...['--perms', '0755', '--dir', '/opt', '--ro-bind', resolve(process.execPath, '../..'), '/opt/node'],
    ...['--bind', join(root, 'usr/local/bin'), '/usr/local/bin'],
  ];
}

const assignments = (env: Settings): string[] => Object.entries(env).map(([name, value]) => `${name}=${value}`);
