export { awaitRedis, connectRedis, probeRedis } from './connect-redis';
export { createEgress } from './create-egress';
export { createNestApp } from './create-nest-app';
export { httpUrl, stopAccepting } from './listening';
export { pathPrefixOf, underPathPrefix } from './path-prefix';
export { sendMetrics } from './send-metrics';
export { serveOpenApi } from './serve-openapi';
export { LOGGER, SETTINGS, SettingsModule } from './settings.module';
