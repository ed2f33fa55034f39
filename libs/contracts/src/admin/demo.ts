/** Where, on loopback, the first start serves its stand-in model and its example source. */
export const DEMO_PATH = '/toolgate-demo';

/** The name of the key that the first start prints. */
export const FIRST_KEY = 'first-key';

/** Whether a provider or source is one of the first start's examples, and not the operator's own. */
export function isDemoUrl(url: string | null): boolean {
  return url?.replace(/:\d+/, '').startsWith(`http://127.0.0.1${DEMO_PATH}/`) ?? false;
}
