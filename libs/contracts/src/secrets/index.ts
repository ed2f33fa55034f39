export { looksRandom } from './looks-random';
export { maskPath, maskUrl } from './mask-url';
export { namesCredential } from './names-credential';
export { isShortSecret, REDACTED, redactSecrets, redactSpans, spansOf, type Span } from './redact';
export { isSecretSegment, urlSecrets, valueSecrets, type MaskChoices } from './secret-values';
