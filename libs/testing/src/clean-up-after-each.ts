/** Jest's global. The library is also used outside Jest, so it cannot import it. */
declare const afterEach: (hook: () => Promise<void>) => void;

/** Gives a function that registers a clean-up for the running test. They run when it ends, last first. */
export function cleanUpAfterEach(): (cleanUp: () => unknown) => void {
  const registered: (() => unknown)[] = [];
  afterEach(async () => {
    for (const cleanUp of registered.splice(0).reverse()) await cleanUp();
  });
  return (cleanUp) => void registered.push(cleanUp);
}
