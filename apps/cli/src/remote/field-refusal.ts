import { ToolgateError } from '@toolgate/contracts';
import { AdminError } from '../admin-api/admin-client';

/** The field that an error blames, and its message without that field's name. Null for any other error. */
export function fieldRefusal(error: unknown): { field: string; message: string } | null {
  if (!(error instanceof AdminError || error instanceof ToolgateError) || !error.param) return null;
  return { field: error.param, message: error.message.replace(/^(Invalid )?'.*?': /, '') };
}
