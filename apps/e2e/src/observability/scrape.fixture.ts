import type { Plane } from '../harness';

export const METRICS_TOKEN = 'token-for-the-scraper';

export function getMetrics({ url }: Plane, token = METRICS_TOKEN): Promise<Response> {
  return fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
}

export interface Scrape {
  text: string;
  /** The sum of a metric's series that have these labels. */
  value(name: string, labels?: Record<string, string>): number;
}

export async function scrape(plane: Plane): Promise<Scrape> {
  const text = await (await getMetrics(plane)).text();
  return {
    text,
    value: (name, labels = {}) =>
      text
        .split('\n')
        .filter((line) => line.startsWith(`${name}{`))
        .filter((line) => Object.entries(labels).every(([label, value]) => line.includes(`${label}="${value}"`)))
        .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0),
  };
}
