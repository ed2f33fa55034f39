import type { RuleWarnings as Answer } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { useRead } from '../api/queries';
import { useSession } from '../session/session';
import { Notice, Problem } from '../ui/notice';
import { Revealed } from '../ui/revealed';

/** The names in the stored rules that match nothing. */
export function RuleWarnings(): ReactNode {
  const { data, error } = useRead<Answer>(`${useSession().api}/rules/warnings`, { refetchOnWindowFocus: false });
  return (
    <>
      <Problem error={error} />
      {data?.warnings.map((warning) => (
        <Notice key={warning} tone="wait">
          <Revealed text={warning} />
        </Notice>
      ))}
    </>
  );
}
