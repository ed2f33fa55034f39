import type { CallRecord } from '@toolgate/contracts';
import type { ReactNode } from 'react';
import { Revealed } from './revealed';
import { Tag } from './tag';

type Acting = Pick<CallRecord, 'user' | 'user_verified' | 'user_issuer'>;

/** The facts about a call's user. Whether it is verified has a row of its own, which no name can imitate. */
export function userFacts({ user, user_verified, user_issuer }: Acting): Record<string, ReactNode> {
  const verified = (
    <>
      <Tag tone="good">verified</Tag> {user_issuer && <Revealed text={`by ${user_issuer}`} />}
    </>
  );
  return { User: user, Identity: user_verified ? verified : user !== null && <Tag>not verified</Tag> };
}
