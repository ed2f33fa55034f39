import type { z } from 'zod';

export type Operations = Record<string, { input: z.ZodType; output: z.ZodType }>;

/** The methods for a table of operations. The policy app implements them; a gateway calls them, directly or over HTTP. */
export type Port<T extends Operations> = {
  [Name in keyof T]: (input: z.output<T[Name]['input']>) => Promise<z.output<T[Name]['output']>>;
};
