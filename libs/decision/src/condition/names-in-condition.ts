import type { ASTNode } from '@marcbachmann/cel-js';
import { MACROS } from './macros';
import { childrenOf, parseCondition, textOf } from './syntax';

/** The keys that lead to a value. Null stands for any item of a list, or for a key that is computed. */
export type ValuePath = readonly (string | null)[];

/** The names that a condition spells out, each once. */
export interface ConditionNames {
  /** Paths under `args`. One may be the start of another. */
  readonly args: ValuePath[];
  /** Strings that are compared with `tool.name`. */
  readonly tools: string[];
  /** Strings that are compared with `tool.source`. */
  readonly sources: string[];
  /** Keys of `tool.annotations`. */
  readonly annotations: string[];
  /** `label/tool` strings that are looked for in `run.called`. */
  readonly called: string[];
}

/** What each name that a macro binds stands for. Undefined is a computed value. */
type Locals = ReadonlyMap<string, ValuePath | undefined>;

interface Found {
  readonly paths: ValuePath[];
  readonly comparisons: { readonly path: ValuePath; readonly text: string }[];
}

/** For checking a rule against the tools that it covers. `when` must have passed `checkRule`. */
export function namesInCondition(when: string): ConditionNames {
  return namesInTree(parseCondition(when).ast);
}

export function pathsInTree(root: ASTNode): ValuePath[] {
  return distinct(foundIn(root).paths);
}

export function namesInTree(root: ASTNode): ConditionNames {
  const found = foundIn(root);
  const comparedWith = (...path: ValuePath): string[] =>
    distinct(found.comparisons.filter((each) => keyOf(each.path) === keyOf(path)).map((each) => each.text));
  return {
    args: distinct(found.paths.filter((path) => path[0] === 'args' && path.length > 1).map((path) => path.slice(1))),
    tools: comparedWith('tool', 'name'),
    sources: comparedWith('tool', 'source'),
    annotations: distinct(
      found.paths.flatMap(([root, field, name]) => (root === 'tool' && field === 'annotations' && name ? [name] : [])),
    ),
    called: comparedWith('run', 'called', null),
  };
}

const keyOf = (value: unknown): string => JSON.stringify(value);
const distinct = <T>(values: T[]): T[] => [...new Map(values.map((value) => [keyOf(value), value])).values()];

function foundIn(root: ASTNode): Found {
  const found: Found = { paths: [], comparisons: [] };
  visit(root, new Map(), found);
  return found;
}

function visit(node: ASTNode, locals: Locals, found: Found): void {
  const path = follow(node, locals, found);
  if (path) found.paths.push(path);
}

/** Visits what is inside `node`, and gives the path of the value that `node` selects, if it selects one. */
function follow(node: ASTNode, locals: Locals, found: Found): ValuePath | undefined {
  switch (node.op) {
    case 'id':
      return locals.has(node.args) ? locals.get(node.args) : [node.args];
    case '.':
    case '.?':
    case '[]':
    case '[?]': {
      const [from, key] = node.args;
      const path = follow(from, locals, found);
      if (typeof key !== 'string') visit(key, locals, found);
      return path && [...path, typeof key === 'string' ? key : textOf(key)];
    }
    case 'rcall':
      return followMethod(node.args, locals, found);
    case '==':
    case '!=':
    case 'in':
      visitComparison(node.op, node.args, locals, found);
      return undefined;
    default:
      for (const child of childrenOf(node)) visit(child, locals, found);
      return undefined;
  }
}

function followMethod(
  [name, receiver, operands]: [string, ASTNode, ASTNode[]],
  locals: Locals,
  found: Found,
): ValuePath | undefined {
  const [variable, ...bodies] = operands;
  if (variable?.op !== 'id' || !(MACROS.has(name) || name === 'bind')) {
    for (const child of [receiver, ...operands]) visit(child, locals, found);
    return undefined;
  }
  const range = follow(name === 'bind' ? (bodies.shift() as ASTNode) : receiver, locals, found);
  if (range) found.paths.push(range);
  const inner = new Map(locals).set(variable.args, name === 'bind' ? range : range && [...range, null]);
  for (const body of bodies) visit(body, inner, found);
  return name === 'filter' ? range : undefined;
}

function visitComparison(operator: string, [left, right]: [ASTNode, ASTNode], locals: Locals, found: Found): void {
  const [leftPath, rightPath] = [follow(left, locals, found), follow(right, locals, found)];
  const compare = (path: ValuePath | undefined, literal: ASTNode): void => {
    const text = textOf(literal);
    if (path && text !== null) found.comparisons.push({ path, text });
  };
  if (leftPath) found.paths.push(leftPath);
  if (rightPath) found.paths.push(operator === 'in' ? [...rightPath, textOf(left)] : rightPath);

  if (operator !== 'in') {
    compare(leftPath, right);
    compare(rightPath, left);
    return;
  }
  compare(rightPath && [...rightPath, null], left);
  if (right.op === 'list') for (const item of right.args) compare(leftPath, item);
  if (right.op === 'map') for (const [key] of right.args) compare(leftPath, key);
}
