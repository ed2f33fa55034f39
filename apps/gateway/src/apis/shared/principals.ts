import { Injectable } from '@nestjs/common';
import { ToolgateError } from '@toolgate/contracts';
import type { Elicitation } from '@toolgate/mcp-transport';
import type { Principal } from '@toolgate/tool-call';
import { Authenticator } from '../../auth/authenticator';
import { PublicUrl } from '../../http/browser/public-url';
import type { HttpExchange } from '../../http/http-exchange';

/** The principal of a request for tools, which may have to be given a link to this gateway. */
@Injectable()
export class Principals {
  constructor(
    private readonly authenticator: Authenticator,
    private readonly publicUrl: PublicUrl,
  ) {}

  /** `user` is that of `callContext`. */
  of(exchange: HttpExchange, user: string | null, elicitation?: Elicitation): Principal {
    return {
      ...this.authenticator.principal(exchange.policy, user),
      gatewayUrl: () => this.gatewayUrl(exchange),
      elicitation,
    };
  }

  private gatewayUrl(exchange: HttpExchange): string {
    try {
      return this.publicUrl.of(exchange);
    } catch (error) {
      if (!(error instanceof ToolgateError)) throw error;
      // The model APIs answer under any host name, and the page that a link opens would refuse this one.
      return `http://localhost:${exchange.reply.request.socket.localPort}`;
    }
  }
}
