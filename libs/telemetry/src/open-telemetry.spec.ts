import { createLogger, openTelemetry } from '.';

const logger = createLogger('gateway', 'silent');
const OTEL_EXPORTER_OTLP_ENDPOINT = 'http://127.0.0.1:4318';

test('tracing can be kept off despite an endpoint', async () => {
  const { tracing } = await openTelemetry(
    'gateway',
    { OTEL_EXPORTER_OTLP_ENDPOINT, OTEL_SDK_DISABLED: 'TRUE' },
    logger,
  );
  expect(tracing).toBeUndefined();
});

test('gRPC is refused by name', async () => {
  const settings = { OTEL_EXPORTER_OTLP_ENDPOINT, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' };
  await expect(openTelemetry('gateway', settings, logger)).rejects.toThrow('OTEL_EXPORTER_OTLP_PROTOCOL');
});
