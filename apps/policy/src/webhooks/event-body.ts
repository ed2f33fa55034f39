/** What a webhook is sent. `dataJson` is JSON text, so that its numbers keep their digits. */
export function eventBody(tenant: string, type: string, dataJson: string): string {
  const envelope = JSON.stringify({ version: 1, type, timestamp: new Date().toISOString(), tenant });
  return `${envelope.slice(0, -1)},"data":${dataJson}}`;
}
