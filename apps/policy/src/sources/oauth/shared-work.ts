/** Lets equal requests share one piece of work, and a shutdown wait for all that is under way. */
export class SharedWork<Answer> {
  private readonly pending = new Map<string, Promise<Answer>>();

  run(request: object, work: () => Promise<Answer>): Promise<Answer> {
    const key = JSON.stringify(request);
    let answer = this.pending.get(key);
    if (!answer) this.pending.set(key, (answer = work().finally(() => this.pending.delete(key))));
    return answer;
  }

  async finish(): Promise<void> {
    await Promise.allSettled(this.pending.values());
  }
}
