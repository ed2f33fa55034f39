import ts from 'typescript';

/**
 * Rewrites `{ ...a, b }` as `{ ...null, ...a, b }`, which has the same value. V8 in Node 20 gives each object of the
 * first form a hidden class of its own. That takes ten times as long, slows all code that reads the object, and leaves
 * garbage that only a full collection frees.
 */
export function guardSpreads(code) {
  if (!/\{\s*\.\.\./.test(code)) return code;
  const file = ts.createSourceFile('code.js', code, ts.ScriptTarget.Latest);
  const pieces = [];
  let copied = 0;
  (function visit(node) {
    const [first, second] = ts.isObjectLiteralExpression(node) ? node.properties : [];
    if (second && ts.isSpreadAssignment(first)) pieces.push(code.slice(copied, (copied = first.pos)));
    ts.forEachChild(node, visit);
  })(file);
  return [...pieces, code.slice(copied)].join('...null,');
}
