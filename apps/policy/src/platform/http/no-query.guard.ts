import type { CanActivate, ExecutionContext } from '@nestjs/common';
import { ROUTE_ARGS_METADATA } from '@nestjs/common/constants.js';
import { RouteParamtypes } from '@nestjs/common/enums/route-paramtypes.enum.js';
import { invalidField } from '@toolgate/contracts';
import type { FastifyRequest } from 'fastify';

/** An admin route that takes no query refuses one, so that a misplaced `?dry_run=true` changes nothing. */
export class NoQueryGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const { query, routeOptions } = context.switchToHttp().getRequest<FastifyRequest>();
    const [field] = Object.keys(query as object);
    if (field === undefined || !routeOptions.url?.startsWith('/admin/')) return true;
    const declared = Reflect.getMetadata(ROUTE_ARGS_METADATA, context.getClass(), context.getHandler().name) as object;
    if (Object.keys(declared ?? {}).some((argument) => argument.startsWith(`${RouteParamtypes.QUERY}:`))) return true;
    throw invalidField(field, 'this route takes no query');
  }
}
