import { PATH_PREFIX } from '../api/path-prefix';

const NAME = `toolgate.tenant${PATH_PREFIX}`;

/** The tenant that was last opened or created. Pages that belong to no tenant start from it. */
export const lastTenant = (): string | null => localStorage.getItem(NAME);

export const rememberTenant = (tenant: string): void => localStorage.setItem(NAME, tenant);
