import { Controller } from '@nestjs/common';
import { issuerSchema } from '@toolgate/contracts';
import { resourceRoutes } from '../changes/resources/resource-routes';
import { issuerKind, Issuers } from '../issuers/issuers';
import { ToolNames } from '../sources/tool-names/tool-names';

/** An issuer acts as a key, so its `tools` and `attach` are checked as a key's are. */
@Controller('admin/v1/tenants/:tenant/issuers')
export class IssuersController extends resourceRoutes(issuerKind, issuerSchema, { reviewed: true }) {
  constructor(issuers: Issuers, toolNames: ToolNames) {
    super(issuers, (tenant, name, force) => ({
      checkInput: (tx, input) => issuers.requireSole(tx, tenant, name, input),
      review: (versions) => toolNames.reviewIssuer(tenant, name, versions, force),
    }));
  }
}
