import type { PricePolicy } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { ListField, NumberField, TextField } from '../form/fields';
import { ResourcePage } from '../resources/resource-page';
import { useSession } from '../session/session';
import { dollars } from '../text/format';
import { Mono } from '../ui/revealed';

const fields = (isNew: boolean): ReactNode => (
  <>
    {isNew && <TextField name="name" label="Name" placeholder="local-models" required data-autofocus />}
    <ListField name="models" label="Models" description="Their names, with * as wildcard." required />
    <TextField name="provider" label="Provider" description="Leave it empty for any." />
    <NumberField
      name="input"
      label="Input"
      description="US dollars for a million tokens, as are those below."
      required
    />
    <NumberField name="output" label="Output" required />
    <NumberField name="cache_read" label="Cache reads" description="Leave it empty for the price of input." />
    <NumberField name="cache_write" label="Cache writes" description="Leave it empty for the price of input." />
  </>
);

export function PricesPage(): ReactNode {
  const { api, may } = useSession();
  return (
    <ResourcePage<PricePolicy>
      title="Prices"
      noun="price"
      intro="Your own prices for a million tokens. Other models have their published ones."
      advice="Add one for a model that you host, that has a name of your own, or that you get at a discount."
      path={`${api}/prices`}
      mayChange={may('configure')}
      columns={[
        { title: 'Models', cell: ({ models }) => <Mono text={models.join(', ')} /> },
        { title: 'Provider', cell: ({ provider }) => provider ?? 'Any' },
        { title: 'Input', kind: 'figure', cell: ({ input }) => dollars(input) },
        { title: 'Output', kind: 'figure', cell: ({ output }) => dollars(output) },
      ]}
      blank={() => ({})}
      fields={fields}
      removal={{ verb: 'Delete', consequence: 'Its models go back to their published prices, if they have any.' }}
    />
  );
}
