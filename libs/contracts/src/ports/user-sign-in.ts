import { z } from 'zod';
import { browserAnswerSchema, visitSchema } from './browser';
import type { Port } from './port';

export const userSignInOperations = {
  /** A browser has come back from an issuer. `sealed` is the pending sign-in that it kept for the query's `state`. */
  callback: {
    input: z.object({ visit: visitSchema, query: z.record(z.string(), z.string()), sealed: z.string() }),
    output: browserAnswerSchema,
  },
};
export type UserSignInPort = Port<typeof userSignInOperations>;
