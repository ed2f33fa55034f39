import { applyDecorators, createParamDecorator, SetMetadata, type ExecutionContext } from '@nestjs/common';
import { ApiBearerAuth, ApiExtension } from '@nestjs/swagger';
import type { Member, Role } from '@toolgate/contracts';
import type { FastifyRequest } from 'fastify';
import type { Person } from './person';

export const ACCESS = Symbol('access');
export const TENANT_STATE = Symbol('tenant state');

export type Access = 'public' | 'gateway' | 'member' | readonly Role[];
export type TenantState = 'live' | 'deleted too' | 'missing too';
export type MemberRequest = FastifyRequest<{ Params: { tenant?: string } }> & { member: Member; person?: Person };

/** A member, and the identity provider's claims if they signed in. */
export type KnownMember = Member & Pick<Person, 'claims'>;

type Decorator = ClassDecorator & MethodDecorator;

/** Admits admins, and members with one of these roles in the route's `:tenant`, which must exist. */
export function Allow(...roles: Role[]): Decorator {
  const admitted = [...new Set(['admin', ...roles])];
  return applyDecorators(SetMetadata(ACCESS, admitted), ApiBearerAuth('member'), ApiExtension('x-roles', admitted));
}

/** Admits every member, whatever their grants. */
export const AllowAnyMember = (): Decorator => applyDecorators(SetMetadata(ACCESS, 'member'), ApiBearerAuth('member'));

/** Admits the internal token. */
export const AllowGateway = (): Decorator => SetMetadata(ACCESS, 'gateway');

export const Public = (): Decorator => SetMetadata(ACCESS, 'public');

/** For reading the log, which outlives its tenant. Also admits the tenant `*`, whose log holds changes to members. */
export const DeletedTenantToo = (): Decorator => SetMetadata(TENANT_STATE, 'deleted too');

export const MissingTenantToo = (): Decorator => SetMetadata(TENANT_STATE, 'missing too');

export const CurrentMember = createParamDecorator(
  (_data: unknown, context: ExecutionContext): Member => context.switchToHttp().getRequest<MemberRequest>().member,
);

export const CurrentPerson = createParamDecorator((_data: unknown, context: ExecutionContext): KnownMember => {
  const { member, person } = context.switchToHttp().getRequest<MemberRequest>();
  return { ...member, claims: person?.claims ?? {} };
});
