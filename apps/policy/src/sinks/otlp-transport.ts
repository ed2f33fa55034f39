import type { AuditEvent } from '@toolgate/audit-chain';
import { refusalByStatus, type Batch, type Transport } from './transport';

const SEVERITY_INFO = 9;

const text = (key: string, stringValue: string): object => ({ key, value: { stringValue } });

function logRecord({ seq, header, line }: Batch['events'][number]): object {
  const { id, type, time } = JSON.parse(header) as AuditEvent;
  return {
    timeUnixNano: String(BigInt(Math.max(Date.parse(time) || 0, 0)) * 1_000_000n),
    severityNumber: SEVERITY_INFO,
    eventName: `toolgate.audit.${type}`,
    body: { stringValue: line.trimEnd() },
    attributes: [text('log.record.uid', id), { key: 'toolgate.seq', value: { intValue: String(seq) } }],
  };
}

/** OTLP/HTTP with JSON. The SDK's exporter is not used, since it drops records and would bypass the egress guard. */
export const otlpTransport: Transport = {
  request({ url, headers }, { tenant, events }) {
    const endpoint = new URL(url);
    if (endpoint.pathname === '/') endpoint.pathname = '/v1/logs';
    const resource = { attributes: [text('service.name', 'toolgate'), text('toolgate.tenant', tenant)] };
    const scopeLogs = [{ scope: { name: 'toolgate.audit' }, logRecords: events.map(logRecord) }];
    return {
      url: endpoint.href,
      method: 'POST',
      headers: { ...headers, 'content-type': 'application/json' },
      body: JSON.stringify({ resourceLogs: [{ resource, scopeLogs }] }),
    };
  },
  async refusal(response) {
    const refusal = refusalByStatus(response);
    if (refusal) {
      response.discard();
      return refusal;
    }
    // OTLP would have a client give up on records that a 200 rejects, which would leave a gap.
    const rejected = /"rejected_?log_?records"\s*:\s*"?([1-9]\d{0,8})/i.exec(await response.text())?.[1];
    return rejected ? { problem: `It rejected ${rejected} of the log records.`, tryFewer: true } : null;
  },
};
