import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import { ALL_TENANTS, type Member } from '@toolgate/contracts';
import type { MemberRequest } from '../platform/access/access';
import type { Author } from './config-changes';

export interface RequestAuthor extends Author {
  /** The request's `If-Match` header. */
  ifMatch?: string;
}

export function authorOf({ id, name }: Pick<Member, 'id' | 'name'>, tenant = ALL_TENANTS): Author {
  return { tenant, member: name, member_id: id };
}

/** The member and the route's tenant. */
export const CurrentAuthor = createParamDecorator((_data: unknown, context: ExecutionContext): RequestAuthor => {
  const { params, member, headers } = context.switchToHttp().getRequest<MemberRequest>();
  return { ...authorOf(member, params.tenant), ifMatch: headers['if-match'] };
});
