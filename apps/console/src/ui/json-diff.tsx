import { diffLines } from 'diff';
import { useMemo, type ReactNode } from 'react';
import { showJson } from '../text/indent-json';
import { Revealed } from './revealed';

/** Past this limit, all of one side is shown as removed and all of the other as added. */
const MAX_EDITS = 2000;

const linesOf = (value: unknown): string => (value === null || value === undefined ? '' : `${showJson(value)}\n`);

export function JsonDiff({ before, after }: { before: unknown; after: unknown }): ReactNode {
  const parts = useMemo(() => {
    const [old, next] = [linesOf(before), linesOf(after)];
    return (
      diffLines(old, next, { maxEditLength: MAX_EDITS }) ?? [
        { value: old, added: false, removed: true },
        { value: next, added: true, removed: false },
      ]
    );
  }, [before, after]);
  return (
    <pre className="block diff">
      {parts.map(({ value, added, removed }, index) => (
        <span key={index} data-tone={added ? 'good' : removed ? 'bad' : undefined}>
          <Revealed text={value.replace(/[^\n]+/g, `${added ? '+' : removed ? '-' : ' '} $&`)} />
        </span>
      ))}
    </pre>
  );
}
