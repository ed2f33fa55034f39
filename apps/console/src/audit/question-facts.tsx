import type { CallRecord } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Mono } from '../ui/revealed';

/** What the call's source asked the user and was told, for a list of facts. */
export function questionFacts({ questions }: CallRecord): Record<string, ReactNode> {
  return Object.fromEntries(
    questions.flatMap(({ asked, answers }, at) => {
      const number = questions.length > 1 ? ` ${at + 1}` : '';
      return [
        [`Question${number}`, asked && <Mono text={asked} />],
        [`Answer${number}`, answers && <Mono text={answers} />],
      ];
    }),
  );
}
