export { fromUnits, toUnits } from './amount';
export { argumentsRead } from './arguments-read';
export { checkRule, type RuleProblem } from './condition/compile-condition';
export { namesInCondition, type ConditionNames, type ValuePath } from './condition/names-in-condition';
export { decide } from './decide';
export type { Facts, RuleTarget } from './facts';
export { hasLimit, measureOf, meterOf, standing, type LimitRule } from './limit';
export { chargeUnder, matchRules, type Verdict } from './match-rules';
export { MemoryTotals } from './memory-totals';
export { expressionsOf, fieldOf, readsRun, readsTrusted } from './rule-program';
export { matchesAnyPattern, matchesPattern } from './patterns';
export { patternSize } from './pattern-size';
export { redactSizeProblem, rulesSizeProblem } from './program-size';
export { cachingCompiler, compileRegex, redactPatternProblem } from './regex';
export {
  exposesItems,
  itemVisibility,
  keyReaches,
  visibility,
  type HiddenReason,
  type Subject,
  type Visibility,
} from './visibility';
export { hintsFor } from './accepted-hints';
export { formerNames, hintsMatter, mayBeRenamed } from './renamed-tools';
export { itemKindOf, itemName, type ItemKind } from './item-names';
export { allowedItems, allowsItem, ITEM_HINTS } from './items';
export { CallOrigins, recordedTrust, type OriginRecord } from './origins/call-origins';
export { coversRedacted, legibleScalars, originsAfterRedaction, readsRedacted } from './redacted-calls';
export { requireValidRules } from './require-valid-rules';
