import { placeOf } from '../plan/reserved-names';
import { cookieNames, type Base } from '../request/build-request';

/** The places in a request that a source's own URL and headers fill, sorted. */
export function suppliedPlaces({ url, headers }: Base): string[] {
  const [, cookie = ''] = Object.entries(headers).find(([name]) => name.toLowerCase() === 'cookie') ?? [];
  return [
    ...Object.keys(headers).map((name) => placeOf('header', name)),
    ...cookieNames(cookie).map((name) => placeOf('cookie', name)),
    ...Array.from(new URL(url).searchParams.keys(), (name) => placeOf('query', name)),
  ].sort();
}
