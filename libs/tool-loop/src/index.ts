export type { LoopCall, LoopListener, LoopPorts, LoopResult, LoopRules, Prompt, Step } from './loop';
export { resultsTurn } from './results-turn';
export { runLoop } from './run-loop';
