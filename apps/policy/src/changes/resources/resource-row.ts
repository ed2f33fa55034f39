import type { Prisma } from '../../platform/database/database';
import type { SealedColumn, SecretBox } from '../../platform/secrets/secret-box';

/** The columns that each kind's table has, with `(tenant, name)` as its key. */
export interface ResourceRow {
  tenant: string;
  name: string;
  settings: Prisma.JsonValue;
  secrets: string;
  revision: number;
}

export type NewRow = Omit<ResourceRow, 'settings'> & { settings: Prisma.InputJsonObject };

const contextOf = (kind: string, tenant: string, name: string): string => `${kind}s/${tenant}/${name}`;

export function sealedColumnOf(kind: string): SealedColumn {
  return {
    table: `${kind}s`,
    column: 'secrets',
    key: ['tenant', 'name'],
    context: (row) => contextOf(kind, row.tenant as string, row.name as string),
  };
}

export function sealConfig(
  box: SecretBox,
  { kind, sealedFields }: { kind: string; sealedFields: readonly string[] },
  tenant: string,
  name: string,
  config: object,
): Pick<NewRow, 'settings' | 'secrets'> {
  const part = (sealed: boolean): Prisma.InputJsonObject =>
    Object.fromEntries(Object.entries(config).filter(([field]) => sealedFields.includes(field) === sealed));
  return { settings: part(false), secrets: box.seal(JSON.stringify(part(true)), contextOf(kind, tenant, name)) };
}

export function openConfig<Config>(box: SecretBox, kind: string, row: ResourceRow): Config {
  const secrets = JSON.parse(box.open(row.secrets, contextOf(kind, row.tenant, row.name))) as object;
  return { ...(row.settings as object), ...secrets } as Config;
}
