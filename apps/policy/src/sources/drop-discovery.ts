import type { Change } from '../changes/config-changes';

/** Makes every gateway list the source afresh. The change must record an edit, or they will not hear of it. */
export async function dropDiscovery({ tx, tenant, revision }: Change, label: string): Promise<void> {
  await tx.source.updateMany({ where: { tenant, name: label }, data: { generation: revision } });
}
