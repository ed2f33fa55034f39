/** A condition that has no answer. The message never quotes a value. */
export class ConditionFailure extends Error {}
