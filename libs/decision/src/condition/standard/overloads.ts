/**
 * The forms of one operator or function, by the types of their operands, such as `'string int'`. A method's receiver
 * is its first operand. The form `any` takes every type.
 */
export type Overloads = Readonly<Record<string, (...operands: never[]) => unknown>>;

export type Definitions = Readonly<Record<string, Overloads>>;
