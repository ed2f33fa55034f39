export { chatMessagesToTurns } from './chat/chat-messages-to-turns';
export { chatUsage } from './chat/chat-usage';
export { turnsToChatMessages } from './chat/turns-to-chat-messages';
export { bestMatch } from './gateway/best-match';
export { estimateTokens } from './gateway/estimate-tokens';
export { ModelGateway, type ModelGatewayOptions } from './gateway/model-gateway';
export type {
  Charge,
  Ledger,
  ModelCaller,
  ModelClient,
  ModelOperation,
  RoundFacts,
  RoundObserver,
  Route,
} from './gateway/ports';
export { brokenAnswer, EMBEDDINGS_PATH, type RelayedRequest } from './gateway/relay/relay';
export { findProvider, mayUseModel, pickProvider } from './gateway/routes';
export { toolLimit } from './gateway/tool-limit';
export { listModels } from './list-models';
export type { Model, RoundOptions } from './model';
export { ProviderError } from './provider-error';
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
export { TooManyTools } from './tools/too-many-tools';
export { Upstream } from './upstream';
