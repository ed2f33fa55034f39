// Runs the built `toolgate` once for each message from its parent, one at a time. Only the entry file is evaluated
// again, so a run does not pay for starting Node and loading the command's packages.
import { pathToFileURL } from 'node:url';

const [node, , entry] = process.argv;
let runs = 0;

process.on('message', async ({ args, env, cwd }) => {
  const output = { stdout: '', stderr: '' };
  let exitCode;
  for (const name of ['stdout', 'stderr']) {
    process[name].removeAllListeners('error').write = (text) => {
      if (exitCode === undefined) output[name] += text;
      return true;
    };
  }
  // The command may catch this error and go on, so its first exit code counts and later output is dropped.
  process.exit = (code) => {
    exitCode ??= code ?? process.exitCode ?? 0;
    throw new Error('The command has exited');
  };
  Object.assign(process, { argv: [node, entry, ...args], env, exitCode: undefined });
  process.chdir(cwd);

  await import(`${pathToFileURL(entry)}?run=${runs++}`).catch((error) => {
    if (exitCode === undefined) output.stderr += `Uncaught ${error.stack}\n`;
    exitCode ??= 1;
  });
  process.send({ code: exitCode ?? process.exitCode ?? 0, ...output });
});
