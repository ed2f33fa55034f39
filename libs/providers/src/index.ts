export { chatMessagesToTurns } from './chat/chat-messages-to-turns';
export { chatUsage } from './chat/chat-usage';
export { turnsToChatMessages } from './chat/turns-to-chat-messages';
export type { Model, RoundOptions } from './model';
export { pickProvider } from './pick-provider';
export { ProviderError } from './provider-error';
export { Providers, type ProvidersOptions } from './providers';
export { withCalls } from './with-calls';
