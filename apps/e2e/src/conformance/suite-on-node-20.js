// Preload for the conformance suite. It imports `fs.globSync`, which Node 20 lacks, for a command that is not used here.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

if (isMainThread) register(import.meta.url);

const FS_WITH_GLOB = `export * from 'node:fs'; export function globSync() { throw new Error('needs Node 22'); }`;

export function resolve(specifier, context, next) {
  return specifier === 'fs' && context.parentURL?.includes('/@modelcontextprotocol/conformance/dist/')
    ? { url: `data:text/javascript,${encodeURIComponent(FS_WITH_GLOB)}`, shortCircuit: true }
    : next(specifier, context);
}
