import { Controller, Get, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { Public } from '../../platform/access/access';
import { Returns } from '../../platform/http/returns';
import { OAuthConsent } from './oauth-consent';

/** Authorization servers add parameters of their own, which RFC 6749 says to ignore. */
const responseSchema = z.object({
  state: z.string(),
  code: z.string().optional(),
  iss: z.string().optional(),
  error: z.string().optional(),
  error_description: z.string().optional(),
});

/** What an authorization server, and the browser that it sends back, can reach without a token. */
@Controller('oauth/v1/:tenant/:label')
@Public()
export class OAuthCallbackController {
  constructor(private readonly consent: OAuthConsent) {}

  @Get('callback')
  @Returns(z.string(), 'Where the browser returns after consent')
  async callback(
    @Param('tenant') tenant: string,
    @Param('label') label: string,
    @Query({ schema: responseSchema }) response: z.infer<typeof responseSchema>,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<string> {
    const { confirmation, returnUrl } = await this.consent.callback(tenant, label, response);
    // A fragment reaches no server's log.
    if (returnUrl) reply.status(303).header('location', `${new URL(returnUrl).href}#confirmation=${confirmation}`);
    return [
      `Source '${label}' is not connected yet. The member who began the connection has ten minutes to confirm it:`,
      '',
      `POST /admin/v1/tenants/${tenant}/sources/${label}/oauth/confirm`,
      JSON.stringify({ confirmation }),
      '',
    ].join('\n');
  }

  @Get('client.json')
  @Returns(z.looseObject({ client_id: z.string() }), 'The client ID metadata document for a source')
  clientDocument(@Param('tenant') tenant: string, @Param('label') label: string): object {
    return this.consent.clientDocument(tenant, label);
  }
}
