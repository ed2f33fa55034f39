import { eventually, startTokenIssuer, type TokenIssuer } from '@toolgate/testing';
import type { Tenant, Toolgate } from '../harness';
import { stopping } from '../harness/scene';

/** Starts an issuer and registers it. Resolves once the first gateway takes its tokens. */
export async function addIssuer(
  toolgate: Toolgate,
  tenant: Tenant,
  name = 'company',
  fields = {},
): Promise<TokenIssuer> {
  const issuer = stopping(await startTokenIssuer());
  await toolgate.admin.put(`${tenant.path}/issuers/${name}`, { ...issuer.settings, ...fields });
  const apiKey = await issuer.sign();
  await eventually(() => tenant.openai(toolgate.gateways[0], { apiKey }).models.list());
  return issuer;
}
