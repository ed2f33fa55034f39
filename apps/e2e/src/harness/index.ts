export { Admin, type AdminReply, type Tenant, type TenantSetup } from './admin';
export { clusterSecrets, startCluster, type Cluster, type ClusterOptions } from './cluster';
export {
  builtCommand,
  cleanEnv,
  commandProcess,
  DIST,
  KEPT_BUSY,
  nodeCommand,
  ROOT,
  runCommand,
  runProgram,
  type Finished,
  type Settings,
} from './command';
export { embeddedSettings, startEmbedded, type Embedded, type EmbeddedOptions } from './embedded';
export { describeClustered, describeEmbedded, describeInBothModes } from './modes';
export { sharedToolgate, SMALL_LIMITS } from './shared';
export type { Plane, Toolgate } from './toolgate';
