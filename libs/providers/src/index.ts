export { chatMessagesToTurns } from './chat/chat-messages-to-turns';
export { chatUsage } from './chat/chat-usage';
export { turnsToChatMessages } from './chat/turns-to-chat-messages';
export type { Model, RoundOptions } from './model';
export { findProvider, pickProvider } from './pick-provider';
export { ProviderError } from './provider-error';
export { Providers, type ProvidersOptions } from './providers';
export { refusesToolType } from './refusals/tool-remedy';
export { replayableArguments } from './replayable-arguments';
export {
  ARGUMENTS_FIELDS,
  asInput,
  carriedItems,
  carrying,
  functionName,
  itemToCall,
  runsAtProvider,
} from './responses/call-items';
export { statelessFields } from './responses/responses-body';
export { fileNote, isViewable, NOT_SHOWN } from './result-content';
export { withCalls } from './with-calls';
export { joinNamespaces } from './responses/join-namespaces';
export { learnToolLimit, toolLimit } from './tools/tool-limit';
