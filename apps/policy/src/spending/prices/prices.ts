import { Injectable } from '@nestjs/common';
import { priceInputSchema, type PriceInput } from '@toolgate/contracts';
import { NamedResources, type ResourceKind } from '../../changes/resources/named-resources';
import { requireSingleModels } from '../../changes/resources/require-single-models';
import { ResourceSupport } from '../../changes/resources/resource-support';

export const priceKind: ResourceKind<PriceInput, PriceInput> = {
  kind: 'price',
  nameField: 'name',
  schema: priceInputSchema,
  sealedFields: [],
  keptFields: [],
  table: (tx) => tx.price,
  withStoredSecrets(input, previous) {
    requireSingleModels(input.models, previous?.models);
    return input;
  },
  view: ({ models, provider, input, output, cache_read, cache_write }) => ({
    models,
    provider,
    input,
    output,
    cache_read,
    cache_write,
  }),
  addresses: () => ({}),
};

/** A tenant's own prices, which gateways take in place of the published ones. */
@Injectable()
export class Prices extends NamedResources<PriceInput, PriceInput> {
  constructor(support: ResourceSupport) {
    super(priceKind, support);
  }
}
