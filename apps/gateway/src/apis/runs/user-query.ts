import { z } from 'zod';

export const userQuerySchema = z.strictObject({ user: z.string().max(512).optional() });
