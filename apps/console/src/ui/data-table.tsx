import { Table, VisuallyHidden } from '@mantine/core';
import type { ReactNode } from 'react';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** Figures and actions sit on the right. Actions show no title. */
  kind?: 'figure' | 'actions';
}

interface Props<Row> {
  label: string;
  rows: readonly Row[];
  columns: Column<Row>[];
  idOf: (row: Row) => string;
  /** Below this width, in pixels, it scrolls sideways, and on a phone its rows are stacked. 0: it always fits. */
  minWidth?: number;
}

export function DataTable<Row>({ label, rows, columns, idOf, minWidth = 640 }: Props<Row>): ReactNode {
  return (
    <div role="group" aria-label={label} tabIndex={0} style={{ overflowX: 'auto', position: 'relative' }}>
      <Table
        className={minWidth > 0 ? 'wide-table' : undefined}
        miw={minWidth}
        horizontalSpacing="sm"
        verticalSpacing="xs"
        borderColor="var(--line)"
      >
        <Table.Thead>
          <Table.Tr>
            {columns.map(({ title, kind }) => (
              <Table.Th key={title} data-kind={kind} ta={kind && 'right'}>
                {kind === 'actions' ? <VisuallyHidden>{title}</VisuallyHidden> : title}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row) => (
            <Table.Tr key={idOf(row)}>
              {columns.map(({ title, cell, kind }, index) => (
                <Table.Td
                  key={title}
                  data-title={index > 0 && kind !== 'actions' ? title : undefined}
                  data-kind={kind}
                  ta={kind && 'right'}
                  style={kind && { whiteSpace: 'nowrap' }}
                >
                  {cell(row)}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </div>
  );
}
