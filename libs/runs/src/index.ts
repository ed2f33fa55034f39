export type { LoopCall, LoopListener, LoopPorts, LoopResult, LoopRules, Prompt, Step } from './loop/loop';
export { resultsTurn } from './loop/results-turn';
export { runLoop } from './loop/run-loop';
