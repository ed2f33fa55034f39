/** What a reverse proxy puts before the policy app's paths: nothing, or such as `/toolgate`. This script's own address shows it. */
export const PATH_PREFIX = /^(.*)\/console\/(assets|src)\//.exec(new URL(import.meta.url).pathname)?.[1] ?? '';
