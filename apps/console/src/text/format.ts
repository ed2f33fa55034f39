export const plural = (count: number, noun: string): string =>
  `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;

export function duration(ms: number | null): string {
  if (ms === null) return '';
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** In the reader's time zone. The year is left out while it is this one. */
export function moment(time: string | number): string {
  const date = new Date(time);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : 'numeric';
  const day = date.toLocaleDateString(undefined, { year, month: 'short', day: 'numeric' });
  return `${day}, ${date.toLocaleTimeString(undefined, { hourCycle: 'h23' })}`;
}

export const cut = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length)}…` : text;

export const hoursAgo = (hours: number): string => new Date(Date.now() - hours * 3_600_000).toISOString();

/** A small amount keeps three digits, since one request often costs less than a cent. */
export function dollars(usd: number): string {
  const digits = usd > 0 && usd < 1 ? { maximumSignificantDigits: 3, minimumSignificantDigits: 2 } : {};
  return usd.toLocaleString(undefined, { style: 'currency', currency: 'USD', ...digits });
}
