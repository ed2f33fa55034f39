import { runProgram } from '../harness/command';

it('rewrites only the object literals that begin with a spread, and keeps their values', async () => {
  const code = `
    const a = JSON.parse('{"__proto__":{"x":1},"y":2}');
    const { ...rest } = a;
    JSON.stringify([{ ...a, z: { /* é */ ...rest, y: 3 } }, { ...a }, { z: 1, ...a }, '{ ...a, b }', \`{
      ...a, b }\`]);`;
  const script = `
    const { guardSpreads } = await import('./scripts/guard-spreads.js');
    const [code, guarded] = [process.argv[1], guardSpreads(process.argv[1])];
    console.log(JSON.stringify({ guarded, before: eval(code), after: eval(guarded) }));`;
  const { stdout } = await runProgram([process.execPath, '--input-type=module', '-e', script, code]);
  const { guarded, before, after } = JSON.parse(stdout);
  expect(guarded).toBe(code.replace('{ ...a, z', '{...null, ...a, z').replace('{ /* é */', '{...null, /* é */'));
  expect(after).toBe(before);
});
