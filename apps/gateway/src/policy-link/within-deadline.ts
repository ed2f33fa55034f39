/** Stops waiting for `work` after `ms`. The work itself goes on, and may yet take effect. */
export function withinDeadline<T>(work: Promise<T>, ms: number): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new DOMException(`No answer in ${ms} ms`, 'TimeoutError')), ms);
    work.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}
