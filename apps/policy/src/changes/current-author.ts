import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { ALL_TENANTS } from '@toolgate/contracts';
import type { MemberRequest } from '../platform/access/access';
import type { Author } from './config-changes';

export interface RequestAuthor extends Author {
  /** The request's `If-Match` header. */
  ifMatch?: string;
}

/** The member and the route's tenant. */
export const CurrentAuthor = createParamDecorator((_data: unknown, context: ExecutionContext): RequestAuthor => {
  const { params, member, headers } = context.switchToHttp().getRequest<MemberRequest>();
  return { tenant: params.tenant ?? ALL_TENANTS, member: member.name, ifMatch: headers['if-match'] };
});
