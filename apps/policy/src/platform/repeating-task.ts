import type { Logger } from '@toolgate/telemetry';

/**
 * Runs a step on a timer or on demand, one at a time. A step that fails is logged, and tried again at the next turn.
 */
export class RepeatingTask {
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> | undefined;
  private wanted = false;
  private failing = false;

  /** `step` resolves to whether more work is waiting. */
  constructor(
    private readonly name: string,
    private readonly step: () => Promise<boolean>,
    private readonly logger: Logger,
  ) {}

  start(everyMs: number): void {
    this.timer = setInterval(() => this.wake(), everyMs).unref();
  }

  /** Runs a step at once, or as soon as the one under way ends. */
  wake(): void {
    if (!this.timer) return;
    this.wanted = true;
    this.running ??= this.run();
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.timer = undefined;
    await this.running;
  }

  private async run(): Promise<void> {
    while (this.wanted && this.timer) {
      this.wanted = false;
      try {
        if (await this.step()) this.wanted = true;
        this.failing = false;
      } catch (err) {
        if (!this.failing) this.logger.warn({ err, task: this.name }, 'background work failed and will be tried again');
        this.failing = true;
      }
    }
    this.running = undefined;
  }
}
