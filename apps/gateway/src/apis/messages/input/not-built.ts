import { z } from 'zod';

export const NOT_BUILT = "is supported only in a request without MCP to a provider of kind 'anthropic'";

/** A field that may only be absent or switched off. */
export const notBuilt = z.literal([null, false], NOT_BUILT).optional();
