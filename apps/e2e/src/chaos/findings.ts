const KINDS = {
  unrecorded: 'calls without a record',
  repeated: 'calls repeated',
  forbidden: 'forbidden calls',
  unapproved: 'refunds before their second vote',
  cap: 'caps passed',
  budget: 'budgets passed by more than a round',
  token: "calls with a token that is not their user's",
  crossed: 'answers, calls or records crossed between tenants or turns',
  misreported: 'records or replies that the ledger contradicts',
  chain: 'audit chains that do not verify, or hold a quarantined event',
  copy: "sinks' copies that lack an event or do not verify",
  hung: 'requests that hung',
  unclear: 'refusals that were not clear',
  unrecovered: 'failures to recover unaided',
  untested: 'gaps in the run itself',
};
const EXAMPLES = 3;

/** What went wrong in a run. */
export class Findings {
  private readonly found: { kind: keyof typeof KINDS; example: unknown }[] = [];

  get clean(): boolean {
    return this.found.length === 0;
  }

  add(kind: keyof typeof KINDS, example: unknown): void {
    this.found.push({ kind, example });
  }

  lines(): string[] {
    return Object.entries(KINDS).flatMap(([kind, title]) => {
      const found = this.found.filter((finding) => finding.kind === kind);
      const examples = found.slice(0, EXAMPLES).map(({ example }) => `         ${JSON.stringify(example)}`);
      return [`${String(found.length).padStart(6)} ${title}`, ...examples];
    });
  }
}
