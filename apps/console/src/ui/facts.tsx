import { Fragment, type ReactNode } from 'react';
import { Revealed } from './revealed';

/** A list of names and values. An empty value is left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(of).map(
        ([name, value]) =>
          value && (
            <Fragment key={name}>
              <dt>{name}</dt>
              <dd>{typeof value === 'string' ? <Revealed text={value} /> : value}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}
