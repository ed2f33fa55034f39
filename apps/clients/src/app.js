// What the app is made of in every framework.
import { z } from 'zod';

export const INSTRUCTIONS = 'You help with orders.';

/** The app's own tool. */
export const localTime = {
  name: 'local_time',
  description: 'Gives the time in a city.',
  schema: z.object({ city: z.string() }),
  run: ({ city }) => `09:00 in ${city}`,
};

/** The structured output. */
export const Report = z.object({ facts: z.array(z.string()) });

export const mcpEndpoint = ({ url, key }) => ({ url: `${url}/mcp`, headers: { Authorization: `Bearer ${key}` } });
