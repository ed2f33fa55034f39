import type { CallRecord } from '@toolgate/contracts';

export const toolOf = ({ source, tool, inline }: Pick<CallRecord, 'source' | 'tool' | 'inline'>): string =>
  `${source === null ? '' : `${source}/`}${tool}${inline ? ' (inline)' : ''}`;

export const toTheSecond = (time: string): string => time.replace(/\.\d+Z$/, 'Z');
