import type { FastifyServerOptions, HTTPMethods } from 'fastify';

/** The path of a public URL, with no final slash: empty, or such as `/toolgate`. */
export function pathPrefixOf(publicUrl: string | undefined): string {
  return publicUrl ? new URL(publicUrl).pathname.replace(/\/+$/, '') : '';
}

/**
 * Serves every route under the public URL's path as well, for a proxy that does not strip it. An address that has a
 * route as it stands keeps that route, so a prefix such as `/mcp` still works behind a proxy that does.
 */
export function underPathPrefix(publicUrl: string | undefined): Pick<FastifyServerOptions, 'rewriteUrl'> {
  const prefix = pathPrefixOf(publicUrl);
  if (prefix === '') return {};
  return {
    rewriteUrl({ method, url = '/' }) {
      const rest = url.slice(prefix.length);
      const isUnder = url.startsWith(prefix) && /^([/?]|$)/.test(rest);
      return isUnder && !this.findRoute({ method: method as HTTPMethods, url }) ? rest.replace(/^\/?/, '/') : url;
    },
  };
}
