/** Why no request can be made of a call's arguments. The message is for the model. */
export class ArgumentError extends Error {
  constructor(argument: string, problem: string) {
    super(`The argument '${argument.slice(0, 200)}' ${problem}.`);
  }
}
