const LISTINGS_AT_ONCE = 32;
/** After this, no further listing starts, so that many silent sources cost a save little more than one. */
const LISTING_WINDOW_MS = 1500;

/** Calls `list` for as many of the labels as there is time for. */
export async function listEach(labels: Iterable<string>, list: (label: string) => Promise<unknown>): Promise<void> {
  const waiting = [...labels];
  const deadline = performance.now() + LISTING_WINDOW_MS;
  const work = async (): Promise<void> => {
    while (waiting.length > 0 && performance.now() < deadline) await list(waiting.shift() as string);
  };
  await Promise.all(Array.from({ length: LISTINGS_AT_ONCE }, work));
}
