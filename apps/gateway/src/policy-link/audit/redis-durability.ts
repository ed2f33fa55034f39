import type { Logger } from '@toolgate/telemetry';
import type { Redis } from 'ioredis';

/** Settings can change, and a replica can attach, while the connection lasts. */
const CHECK_EVERY_MS = 1000;

/** Whether Redis is connected and known to keep every write that it acknowledges. */
export class RedisDurability {
  durable = false;
  /** Settles when the latest check has. */
  checked: Promise<void> = Promise.resolve();
  private reported: string | null = null;
  private readonly timer = setInterval(() => this.check(), CHECK_EVERY_MS).unref();

  constructor(
    private readonly redis: Redis,
    private readonly logger: Logger,
  ) {
    // The next connection may reach another server.
    redis.on('ready', () => this.check()).on('close', () => (this.durable = false));
  }

  close(): void {
    clearInterval(this.timer);
  }

  private check(): void {
    if (this.redis.status !== 'ready') return;
    this.checked = waysToLose(this.redis).then(
      (ways) => {
        this.durable = ways.length === 0 && this.redis.status === 'ready';
        this.report(ways.join('; '));
      },
      () => void (this.durable = false),
    );
  }

  private report(reasons: string): void {
    if (reasons === this.reported) return;
    this.reported = reasons;
    if (reasons === '') this.logger.info('Redis keeps every write, so audit events are queued in it');
    else this.logger.info({ reasons }, 'Redis can lose a write, so audit events go straight to the policy app');
  }
}

/** The reasons why Redis might lose a write. An unreadable setting is one, as on a hosted Redis without CONFIG. */
async function waysToLose(redis: Redis): Promise<string[]> {
  // Even a primary that shows no replica, as just after its restart, may be about to be replaced.
  if (redis.options.sentinels) return ['Sentinel may promote a replica'];
  const [info, config] = await Promise.all([
    redis.info().catch(ifRefused('')),
    redis.config('GET', '*appendfsync*').catch(ifRefused([])),
  ]);
  const facts = new Map(info.split('\r\n').map((line) => line.split(':', 2) as [string, string]));
  const settings = (Array.isArray(config) ? config : Object.entries(config as object).flat()) as string[];
  for (let at = 0; at < settings.length; at += 2) facts.set(settings[at] as string, settings[at + 1] as string);

  const needed = {
    aof_enabled: '1',
    // Until a newly enabled file has been written once, nothing is appended to it.
    ...(facts.get('aof_base_size') === '0' && { aof_rewrite_in_progress: '0', aof_rewrite_scheduled: '0' }),
    appendfsync: 'always',
    'no-appendfsync-on-rewrite': 'no',
    ...(facts.get('maxmemory') !== '0' && { maxmemory_policy: 'noeviction' }),
    role: 'master',
    connected_slaves: '0',
    // A replica that has dropped off leaves its backlog behind, and may yet be promoted.
    repl_backlog_active: '0',
  };
  return Object.entries(needed)
    .filter(([name, value]) => facts.get(name) !== value)
    .map(([name, value]) => `${name} is ${facts.get(name) ?? 'not known'}, not ${value}`);
}

function ifRefused<T>(fallback: T): (error: Error) => T {
  return (error) => {
    if (error.name !== 'ReplyError') throw error;
    return fallback;
  };
}
