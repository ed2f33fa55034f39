/** Prints a figure. One with a `goal` fails the run if it is above that. */
export type Report = (what: string, value: number, unit: string, goal?: number) => void;

export function newReport(): { report: Report; missed: () => number } {
  let missed = 0;
  const report: Report = (what, value, unit, goal) => {
    const met = goal === undefined || value <= goal;
    if (!met) missed++;
    const figure = value.toFixed(Math.abs(value) < 100 ? 2 : 0);
    const verdict = goal === undefined ? '' : `at most ${goal}: ${met ? 'met' : 'MISSED'}`;
    console.log(`  ${what.padEnd(62)}${figure.padStart(7)} ${unit.padEnd(3)} ${verdict}`.trimEnd());
  };
  return { report, missed: () => missed };
}
