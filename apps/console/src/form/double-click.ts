import { useRef } from 'react';

/** The longest gap between the clicks of a double click, as most systems have it by default. */
const DOUBLE_CLICK_MS = 500;

/**
 * Drops the later clicks of a double click that begins on a button, wherever they land: by then a dialog may have
 * opened or a row moved, so that another control is under the pointer.
 */
export function ignoreDoubleClicks(): void {
  let beganOnButton = false;
  const filter = (event: MouseEvent): void => {
    if (event.detail === 1) beganOnButton = (event.target as Element).closest('button') !== null;
    if (event.detail < 2 || !beganOnButton) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of ['mousedown', 'click'] as const) addEventListener(type, filter, { capture: true });
}

/**
 * `act`, except that a call is ignored while an earlier one runs, and within `pauseMs` of the start of one that
 * succeeded. That covers the repeats which a browser does not count as a double click, such as a key pressed twice.
 * `act` must show its own failures.
 */
export function useOnce<Args extends unknown[]>(
  act: (...args: Args) => unknown,
  pauseMs = DOUBLE_CLICK_MS,
): (...args: Args) => void {
  const ignoredUntil = useRef(0);
  return (...args) => {
    const start = performance.now();
    if (start < ignoredUntil.current) return;
    const result = act(...args);
    ignoredUntil.current = Infinity;
    Promise.resolve(result).then(
      () => (ignoredUntil.current = start + pauseMs),
      () => (ignoredUntil.current = 0),
    );
  };
}
