import type { RouteOptions } from 'fastify';

export const MAX_OPEN_ROUTE_BODY_BYTES = 32_768;

/** A route that takes no key has no tenant's share to count a body against, so it takes only a small one. */
export function limitOpenBodies(route: RouteOptions): void {
  if (route.config?.open) route.bodyLimit = MAX_OPEN_ROUTE_BODY_BYTES;
}
