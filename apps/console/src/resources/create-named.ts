import type { Page } from '@toolgate/contracts';
import { readAll } from '../api/queries';
import { ApiError, send } from '../api/request';

/** Creates a named resource. A PUT would silently replace one of the same name, so a name in use is refused here. */
export async function createNamed(
  path: string,
  field: 'name' | 'label',
  body: { name?: string; label?: string },
  force = false,
): Promise<unknown> {
  const name = body[field]?.trim() ?? '';
  if (!/^[\w-]{1,64}$/.test(name))
    throw new ApiError('Use 1 to 64 letters, digits, underscores or hyphens.', 400, field);
  const { data } = await readAll<Page<typeof body>>(path);
  if (data.some((other) => other[field] === name)) throw new ApiError(`This ${field} is taken.`, 409, field);
  return send('PUT', `${path}/${name}`, { force, body: { ...body, [field]: name } });
}
