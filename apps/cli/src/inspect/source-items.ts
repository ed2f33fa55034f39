import type { SourceItem } from '@toolgate/contracts';
import { pathName } from '../remote/connect';
import type { Columns } from '../terminal/layout';
import { printList, type ListOptions } from './print-list';

export function listSourceItems(label: string, list: 'resources' | 'prompts', options: ListOptions): Promise<void> {
  const columns: Columns<SourceItem> = {
    [list === 'resources' ? 'URI' : 'NAME']: ({ name }) => name,
    VISIBLE: ({ visible, reason, rule }) => (visible ? 'yes' : `no: ${rule === null ? reason : `rule ${rule}`}`),
    TITLE: ({ title }) => title ?? '',
  };
  const route = `sources/${pathName('A label', label)}/${list}`;
  return printList({ route, filters: {}, columns, whenEmpty: `It lists no ${list}.` }, options);
}
