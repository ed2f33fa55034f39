import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';

/** In seconds, from a cached answer to a long wait for a model or an approver. */
const DURATION_BUCKETS = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300];
const EVENT_LOOP_SAMPLE_MS = 100;

/** Takes the values of its labels, in order. Each must come from a fixed set: never from a tenant, server or model. */
export type Recorder = (amount: number, ...labels: string[]) => void;

type OpenSeries = (labels: string[]) => (amount: number) => void;

/** One plane's Prometheus metrics. Every name gets the prefix `toolgate_`. */
export class Metrics {
  readonly contentType = Registry.PROMETHEUS_CONTENT_TYPE;
  private readonly registry = new Registry();
  private readonly requests: Recorder;

  constructor(plane: string) {
    this.registry.setDefaultLabels({ plane });
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: EVENT_LOOP_SAMPLE_MS });
    this.requests = this.timed('http_request', 'HTTP requests', ['method', 'route', 'status']);
  }

  /** `route` is the pattern that matched, if any did. */
  request(method: string, route: string | undefined, status: number, seconds: number): void {
    this.requests(seconds, route === undefined ? 'other' : method, route ?? 'unmatched', String(status));
  }

  counter(name: string, help: string, labelNames: string[]): Recorder {
    return bySeries(this.counterSeries(name, help, labelNames));
  }

  /** Records seconds, as `NAMEs_total` and the histogram `NAME_duration_seconds`. */
  timed(name: string, help: string, labelNames: string[]): Recorder {
    const counterFor = this.counterSeries(`${name}s`, help, labelNames);
    const histogram = new Histogram({
      name: `toolgate_${name}_duration_seconds`,
      help: `${help}: how long they took`,
      labelNames,
      buckets: DURATION_BUCKETS,
      registers: [this.registry],
    });
    return bySeries((labels) => {
      const [count, series] = [counterFor(labels), histogram.labels(...labels)];
      return (seconds) => {
        count(1);
        series.observe(seconds);
      };
    });
  }

  /** Read at each scrape. A reading that fails gives NaN, so that an outage does not hide the other metrics. */
  gauge(name: string, help: string, read: () => number | Promise<number>): void {
    new Gauge({
      name: `toolgate_${name}`,
      help,
      registers: [this.registry],
      async collect() {
        this.set(await Promise.resolve(read()).catch(() => NaN));
      },
    });
  }

  text(): Promise<string> {
    return this.registry.metrics();
  }

  /** Sums are handed to prom-client only at a scrape, since it checks and joins the labels at each addition. */
  private counterSeries(name: string, help: string, labelNames: string[]): OpenSeries {
    const all: { labels: string[]; sum: number }[] = [];
    new Counter({
      name: `toolgate_${name}_total`,
      help,
      labelNames,
      registers: [this.registry],
      collect() {
        for (const series of all) {
          this.labels(...series.labels).inc(series.sum);
          series.sum = 0;
        }
      },
    });
    return (labels) => {
      const series = { labels, sum: 0 };
      all.push(series);
      return (amount) => void (series.sum += amount);
    };
  }
}

function bySeries(open: OpenSeries): Recorder {
  const known = new Map<string, (amount: number) => void>();
  return (amount, ...labels) => {
    const key = labels.join();
    let record = known.get(key);
    if (!record) known.set(key, (record = open(labels)));
    record(amount);
  };
}
