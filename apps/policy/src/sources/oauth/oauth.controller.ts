import {
  Body,
  Controller,
  createParamDecorator,
  Delete,
  type ExecutionContext,
  Get,
  Param,
  Post,
} from '@nestjs/common';
import {
  oauthConfirmInputSchema,
  oauthConnectInputSchema,
  oauthConnectionSchema,
  oauthStatusSchema,
  type Member,
  type OAuthConfirmInput,
  type OAuthConnectInput,
  type OAuthConnection,
  type OAuthStatus,
} from '@toolgate/contracts';
import type { FastifyRequest } from 'fastify';
import { Allow, CurrentMember } from '../../platform/access/access';
import { Returns } from '../../platform/http/returns';
import { OAuthConsent } from './oauth-consent';

const Origin = createParamDecorator((_data: unknown, context: ExecutionContext): string => {
  const { protocol, host } = context.switchToHttp().getRequest<FastifyRequest>();
  return `${protocol}://${host}`;
});

@Controller('admin/v1/tenants/:tenant/sources/:label/oauth')
export class OAuthController {
  constructor(private readonly consent: OAuthConsent) {}

  @Get()
  @Allow('operator', 'auditor')
  @Returns(oauthStatusSchema, "The state of a source's OAuth grant")
  status(
    @Param('tenant') tenant: string,
    @Param('label') label: string,
    @CurrentMember() member: Member,
    @Origin() origin: string,
  ): Promise<OAuthStatus> {
    return this.consent.status(tenant, label, origin, member);
  }

  @Post('connect')
  @Allow('operator')
  @Returns(oauthConnectionSchema, 'The URL to open in a browser to connect a source')
  connect(
    @Param('tenant') tenant: string,
    @Param('label') label: string,
    @CurrentMember() member: Member,
    @Origin() origin: string,
    @Body({ schema: oauthConnectInputSchema }) body: OAuthConnectInput,
  ): Promise<OAuthConnection> {
    return this.consent.connect(tenant, label, { member, origin, returnUrl: body?.return_url });
  }

  @Post('confirm')
  @Allow('operator')
  @Returns(oauthStatusSchema, 'Confirm a connection that you began, after consent')
  async confirm(
    @Param('tenant') tenant: string,
    @Param('label') label: string,
    @CurrentMember() member: Member,
    @Origin() origin: string,
    @Body({ schema: oauthConfirmInputSchema }) { confirmation }: OAuthConfirmInput,
  ): Promise<OAuthStatus> {
    await this.consent.confirm(tenant, label, member, confirmation);
    return this.consent.status(tenant, label, origin, member);
  }

  @Delete()
  @Allow('operator')
  @Returns(null, "Destroy a source's OAuth tokens")
  disconnect(
    @Param('tenant') tenant: string,
    @Param('label') label: string,
    @CurrentMember() member: Member,
  ): Promise<void> {
    return this.consent.disconnect(tenant, label, member);
  }
}
