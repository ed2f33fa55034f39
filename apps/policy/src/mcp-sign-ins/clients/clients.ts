import { Injectable } from '@nestjs/common';
import type { ClientRequest } from '@toolgate/contracts';
import type { Allowance } from '@toolgate/egress';
import { OAuthRefusal } from '../oauth-refusal';
import type { Client } from './client';
import { ClientDocuments, isDocumentUrl } from './client-documents';
import { RegisteredClients } from './registered-clients';

/** The clients of a tenant's authorization server, of either kind. Throws `invalid_client` for any other. */
@Injectable()
export class Clients {
  constructor(
    private readonly documents: ClientDocuments,
    private readonly registered: RegisteredClients,
  ) {}

  find(tenant: string, allow: Allowance, id: string): Promise<Client> {
    return isDocumentUrl(id) ? this.documents.find(tenant, allow, id) : this.registered.find(tenant, id);
  }

  /** Gives the id of the client that sent a request. One with a metadata document has no secret. */
  async authenticate({ tenant, fields: { client_id: id, client_secret: secret } }: ClientRequest): Promise<string> {
    if (id === undefined) throw new OAuthRefusal('invalid_client', "The request has no 'client_id'.");
    if (!isDocumentUrl(id)) await this.registered.authenticate(tenant, id, secret);
    return id;
  }
}
