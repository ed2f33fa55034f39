export { eventually } from './eventually';
export { freePort } from './free-port';
export { describeWithServices } from './services/describe-with-services';
export { startOwnPostgres, startPostgres } from './services/postgres';
export { startOwnRedis, startRedis } from './services/redis';
export { ServerProcess } from './services/server-process';
export type { OwnService, Service } from './services/service';
export { temporaryFolder, type TemporaryFolder } from './services/temporary-folder';
export * from './mcp-server';
