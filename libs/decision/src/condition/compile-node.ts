import { TypeError as CheckError, type ASTNode } from '@marcbachmann/cel-js';
import type { RE2JS } from 're2js';
import { cachedRegex } from '../regex';
import { equals, isMember, mapKey } from './compare';
import { ConditionFailure } from './condition-failure';
import { inDecimal } from './decimal-arithmetic';
import { NAMESPACES, VARIABLES } from './environment';
import { CHARACTERS_PER_STEP } from './evaluation';
import { readDouble } from './inexact';
import { asBoolean, itemsOf, MACROS, shortCircuit, type Step } from './macros';
import { setCall } from './set-call';
import { standardCall } from './standard-call';
import { parseCondition } from './syntax';
import { toJson } from './to-json';
import { constant } from './values';

const NOT_ASCII = /\P{ASCII}+/gu;

export interface Scope {
  /** The names that enclosing macros bind, outermost first. */
  readonly locals: readonly string[];
  /** Collects the variables that the condition reads, and `trusted` if it calls that. */
  readonly reads: Set<string>;
  /** Collects the patterns that it matches with. */
  readonly patterns: string[];
  /** Whether arithmetic is decimal. */
  readonly decimal: boolean;
}

/**
 * Turns a checked syntax tree into metered steps. The library's own evaluator has no cost limit, has a backtracking
 * `matches`, and leaves conversions and times to JavaScript, so the library only parses and checks.
 */
export function compileNode(node: ASTNode, scope: Scope): Step {
  const step = compileBare(node, scope);
  return (evaluation) => {
    evaluation.spend(1);
    return step(evaluation);
  };
}

function compileBare(node: ASTNode, scope: Scope): Step {
  const child = (each: ASTNode): Step => compileNode(each, scope);
  switch (node.op) {
    case 'value': {
      const value = literalValue(node);
      return () => value;
    }
    case 'id':
      return compileName(node.args, scope);
    case '.':
    case '[]': {
      const [from, name] = node.args;
      const container = child(from);
      const key: Step = typeof name === 'string' ? () => name : child(name);
      const missing = `${node.input.slice(node.start, node.end)} is missing`;
      return (evaluation) => member(container(evaluation), key(evaluation), missing);
    }
    case 'list': {
      const items = node.args.map(child);
      return (evaluation) => items.map((item) => item(evaluation));
    }
    case 'map': {
      const entries = node.args.map(([key, value]) => [child(key), child(value)] as const);
      return (evaluation) => {
        const map = new Map(entries.map(([key, value]) => [mapKey(key(evaluation)), value(evaluation)]));
        if (map.size < entries.length) throw new ConditionFailure('a map repeats a key');
        return map;
      };
    }
    case '?:': {
      const [test, yes, no] = node.args.map(child) as [Step, Step, Step];
      return (evaluation) => (asBoolean(test(evaluation)) ? yes : no)(evaluation);
    }
    case '&&':
    case '||': {
      const sides = node.args.map(child);
      return (evaluation) => shortCircuit(node.op === '||', sides, (side) => side(evaluation), evaluation);
    }
    case '==':
    case '!=': {
      const [left, right] = node.args.map(child) as [Step, Step];
      return (evaluation) => equals(left(evaluation), right(evaluation), evaluation) === (node.op === '==');
    }
    case 'in': {
      const [value, collection] = node.args.map(child) as [Step, Step];
      const spelledOut = node.args[1].op === 'list';
      return (evaluation) => isMember(value(evaluation), collection(evaluation), spelledOut, evaluation);
    }
    case '!_':
    case '-_':
      return compileStandardCall(node.op, [node.args], scope);
    case 'call':
      return compileFunction(node, node.args[0], node.args[1], scope);
    case 'rcall': {
      const [name, receiver, operands] = node.args;
      const inNamespace =
        receiver.op === 'id' && NAMESPACES.has(receiver.args) && !scope.locals.includes(receiver.args);
      if (inNamespace) return compileStandardCall(`${receiver.args}.${name}`, operands, scope);
      return compileFunction(node, name, [receiver, ...operands], scope);
    }
    case '.?':
    case '[?]':
      throw new CheckError('Optional access is not supported; use has()', node);
    default:
      return compileStandardCall(node.op, node.args, scope);
  }
}

function compileName(name: string, { locals, reads }: Scope): Step {
  const depth = locals.lastIndexOf(name);
  if (depth !== -1) return (evaluation) => evaluation.locals[depth];
  if (VARIABLES.has(name)) {
    reads.add(name);
    return (evaluation) => evaluation.variable(name);
  }
  const value = constant(name);
  return () => value;
}

function member(container: unknown, key: unknown, missing: string): unknown {
  const index = mapKey(key);
  let value: unknown;
  if (container instanceof Map) value = container.get(index);
  else if (Array.isArray(container) && typeof index === 'bigint') value = container[Number(index)];
  if (value === undefined) throw new ConditionFailure(missing);
  return value;
}

/** A method's receiver is its first operand. */
function compileFunction(node: ASTNode, name: string, operands: ASTNode[], scope: Scope): Step {
  const [first, second, ...rest] = operands as [ASTNode, ASTNode | undefined, ...ASTNode[]];
  if (name === 'has' && first.op === '.') {
    const container = compileNode(first.args[0], scope);
    return (evaluation) => {
      const map = container(evaluation);
      if (map === null) return false;
      if (!(map instanceof Map)) throw new ConditionFailure('has() is applied to a value that is not a map');
      return map.has(first.args[1]);
    };
  }
  if (name === 'matches' && second) return compileMatches(first, second, scope);
  if (name === 'trusted') return compileTrusted(first, scope);
  if (name === 'json') throw new CheckError('json() is not supported', node);

  const macro = MACROS.get(name);
  if (second?.op === 'id' && (macro || name === 'bind')) {
    const depth = scope.locals.length;
    const range = compileNode(macro ? first : (rest.shift() as ASTNode), scope);
    const bodies = rest.map((body) => compileNode(body, { ...scope, locals: [...scope.locals, second.args] }));
    return (evaluation) => {
      const [body, next] = bodies.map((step) => (item: unknown) => {
        evaluation.locals[depth] = item;
        return step(evaluation);
      }) as [(item: unknown) => unknown, ((item: unknown) => unknown)?];
      const value = range(evaluation);
      return macro ? macro(itemsOf(value, evaluation), evaluation, body, next) : body(value);
    };
  }
  return compileStandardCall(name, operands, scope);
}

function compileMatches(subject: ASTNode, pattern: ASTNode, scope: Scope): Step {
  if (pattern.op !== 'value' || typeof pattern.args !== 'string') {
    throw new CheckError('The pattern of matches() must be written out as a string', pattern);
  }
  let regex: RE2JS;
  try {
    regex = cachedRegex(pattern.args);
  } catch (error) {
    throw new CheckError(`Invalid RE2 pattern: ${(error as Error).message}`, pattern);
  }
  scope.patterns.push(pattern.args);
  const textOf = compileNode(subject, scope);
  return (evaluation) => {
    const text = textOf(evaluation);
    if (typeof text !== 'string') throw new ConditionFailure('matches() is applied to a value that is not a string');
    evaluation.spend(((text.length + 1) * regex.programSize()) / CHARACTERS_PER_STEP);
    return regex.test(text);
  };
}

function compileTrusted(subject: ASTNode, scope: Scope): Step {
  scope.reads.add('trusted');
  const valueOf = compileNode(subject, scope);
  return (evaluation) => {
    const answer = evaluation.trusted?.(toJson(valueOf(evaluation), evaluation));
    if (answer === undefined) throw new ConditionFailure('it is not known where a value came from');
    return answer;
  };
}

function compileStandardCall(name: string, nodes: ASTNode[], scope: Scope): Step {
  const standard = setCall(name, nodes) ?? standardCall(name, nodes.length);
  const call = scope.decimal ? inDecimal(name, standard) : standard;
  const steps = nodes.map((node) => compileNode(node, scope));
  return (evaluation) => {
    const operands = steps.map((step) => step(evaluation));
    return call(operands, evaluation);
  };
}

/** The value of a literal. The parser rounds a long decimal, and reads `b'é'` as Latin-1 where CEL means UTF-8. */
function literalValue(node: ASTNode): unknown {
  const written = node.input.slice(node.start, node.end);
  if (typeof node.args === 'number') return readDouble(written) ?? node.args;
  if (!(node.args instanceof Uint8Array)) return node.args;
  const escaped = written.replace(NOT_ASCII, (text) => Buffer.from(text).toString('hex').replace(/../g, '\\x$&'));
  return parseCondition(escaped).ast.args;
}
