export { checkRule, type RuleProblem } from './condition/compile-condition';
export { namesInCondition, type ConditionNames, type ValuePath } from './condition/names-in-condition';
export { decide } from './decide';
export { matchRules, readsRun, type Facts, type RuleTarget, type Verdict } from './match-rules';
export { matchesAnyPattern, matchesPattern } from './patterns';
export { patternSize } from './pattern-size';
export { redactSizeProblem, rulesSizeProblem } from './program-size';
export { cachingCompiler, compileRegex, redactPatternProblem } from './regex';
export { keyReaches, visibility, type HiddenReason, type Subject, type Visibility } from './visibility';
