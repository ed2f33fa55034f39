import { memoize } from '@toolgate/contracts';
import type { Catalog } from '@toolgate/discovery';

export const toolsByName = memoize(({ tools }: Catalog) => new Map(tools.map((tool) => [tool.name, tool])));
