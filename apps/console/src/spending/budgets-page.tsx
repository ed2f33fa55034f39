import { Progress, Text } from '@mantine/core';
import type { BudgetPolicy, BudgetSpending } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { LIVE_MS, useRead } from '../api/queries';
import { ChoiceField, ListField, NumberField, TextField } from '../form/fields';
import { ResourcePage } from '../resources/resource-page';
import { useSession } from '../session/session';
import { cut, dollars, plural } from '../text/format';
import { Mono } from '../ui/revealed';
import { Time } from '../ui/time';

const PER = { tenant: 'All together', key: 'Each key', user: 'Each user' };

const fields = (isNew: boolean): ReactNode => (
  <>
    {isNew && <TextField name="name" label="Name" placeholder="monthly" required data-autofocus />}
    <ListField
      name="keys"
      of="phrases"
      label="Keys"
      description="The names of the keys and issuers that it counts. * is a wildcard."
      placeholder={isNew ? 'Empty: every key' : undefined}
    />
    <ChoiceField
      name="per"
      label="Counted for"
      data={Object.entries(PER).map(([value, label]) => ({ value, label }))}
    />
    <ChoiceField
      name="period"
      label="Period"
      description="It starts again at midnight in UTC."
      data={[
        { value: 'month', label: 'Calendar month' },
        { value: 'day', label: 'Day' },
      ]}
    />
    <NumberField
      name="max_usd"
      label="Most US dollars"
      description="With this, a model that has no price is refused."
    />
    <NumberField name="max_tokens" label="Most tokens" description="Input and output together." />
  </>
);

/** In the measures that the budget limits. */
function amount({ max_usd, max_tokens }: BudgetPolicy, usd: number | null, tokens: number | null): string {
  return [max_usd !== null && dollars(usd ?? 0), max_tokens !== null && plural(tokens ?? 0, 'token')]
    .filter(Boolean)
    .join(', ');
}

/** Of a budget for each key or user, it shows the one who has spent most. */
function Spent({ budget }: { budget: BudgetPolicy }): ReactNode {
  const path = `${useSession().api}/budgets/${budget.name}/spending`;
  const { data: spending, error } = useRead<BudgetSpending>(path, { refetchInterval: 10 * LIVE_MS });
  if (!spending) return error && 'Could not be read';
  const { percent = 0, cost_usd = 0, tokens = 0, key, user } = spending.data[0] ?? {};
  const who = key ?? user;
  return (
    <>
      <Progress
        aria-label={`Spent of ${budget.name}`}
        value={Math.min(percent, 100)}
        color={percent >= 100 ? 'red' : percent >= 80 ? 'yellow' : undefined}
        miw={140}
      />
      <Text size="xs" mt={4}>
        {percent}%: {amount(budget, cost_usd, tokens)}{' '}
        {who && (
          <>
            by <Mono text={cut(who, 40)} />
          </>
        )}
      </Text>
      {percent >= 100 && (
        <Text size="xs" c="var(--bad)">
          Used up. Requests are refused until <Time of={spending.resets_at} />.
        </Text>
      )}
    </>
  );
}

export function BudgetsPage(): ReactNode {
  const { api, may } = useSession();
  return (
    <ResourcePage<BudgetPolicy>
      title="Budgets"
      noun="budget"
      intro="The most that may be spent on models. Past it, requests are refused."
      advice="Add one to cap what the tenant, each key or each user may spend in a day or a month."
      path={`${api}/budgets`}
      mayChange={may('configure')}
      columns={[
        { title: 'Keys', cell: ({ keys }) => (keys.includes('*') ? 'All' : <Mono text={keys.join(', ')} />) },
        { title: 'Counted for', cell: ({ per }) => PER[per] },
        { title: 'Limit', cell: (budget) => `${amount(budget, budget.max_usd, budget.max_tokens)} a ${budget.period}` },
        { title: 'Spent', cell: (budget) => <Spent budget={budget} /> },
      ]}
      blank={() => ({ per: 'tenant', period: 'month' })}
      fields={fields}
      removal={{ verb: 'Delete', consequence: 'It no longer limits anything. The usage stays.' }}
    />
  );
}
