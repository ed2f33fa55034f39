export { checkSchema } from './check-schema';
export type { ModelScript, ModelStep, ReceivedRequest, ScriptedCall } from './script';
export { startModel, type ModelOptions, type ScriptedModel } from './start-model';
