import { Injectable } from '@nestjs/common';
import { invalidField, keyInputSchema, type KeyInput, type Member, type PlaygroundRun } from '@toolgate/contracts';
import { authorOf } from '../changes/current-author';
import { hashToken } from '../platform/access/bearer-token';
import { Database } from '../platform/database/database';
import { SecretBox } from '../platform/secrets/secret-box';
import { Keys } from '../tenants/keys/keys';

const RENEWAL_MS = 3_600_000;

export interface Sender {
  tenant: string;
  member: Member;
}

export interface ChosenKey {
  secret: string;
  name: string;
  settings: Pick<KeyInput, 'attach' | 'context'>;
  expired: boolean;
  /** Says so if it was created just now. */
  warnings: string[];
}

interface Ticket {
  version: 1;
  secret: string;
  name: string;
}

const contextOf = ({ tenant, member }: Sender, runId: string): string =>
  `playground/${JSON.stringify([tenant, member.id, runId])}`;

/** The key for a request of the playground. A ticket lets a browser go on with a run without storing that key. */
@Injectable()
export class PlaygroundKeys {
  constructor(
    private readonly database: Database,
    private readonly box: SecretBox,
    private readonly keys: Keys,
  ) {}

  ticket(sender: Sender, runId: string, { secret, name }: ChosenKey): string {
    return this.box.seal(JSON.stringify({ version: 1, secret, name } satisfies Ticket), contextOf(sender, runId));
  }

  /** A run belongs to a key's name, so another key of that name can stand in for one that has expired or is revoked. */
  async choose(sender: Sender, { run_id, key, ticket }: Partial<PlaygroundRun>): Promise<ChosenKey> {
    const { tenant } = sender;
    const given = key === undefined ? undefined : await this.find(tenant, key);
    const began = run_id && ticket && this.open(sender, run_id, ticket);
    if (!began) {
      if (given) return given;
      throw invalidField('key', key === undefined ? 'is required' : `is not a key of the tenant '${tenant}'`);
    }
    const named = [await this.find(tenant, began.secret), given].filter((each) => each?.name === began.name);
    const chosen = named.find((each) => !each?.expired) ?? named[0];
    if (!chosen) throw invalidField('key', `must be a key named '${began.name}', since the run's own key is gone`);
    return chosen.expired ? this.renew(sender, chosen) : chosen;
  }

  private async find(tenant: string, secret: string): Promise<ChosenKey | undefined> {
    const row = await this.database.key.findFirst({ where: { tenant, hash: hashToken(secret) } });
    if (!row) return undefined;
    const expired = row.expires_at !== null && row.expires_at <= new Date();
    return { secret, name: row.name, settings: row.settings as ChosenKey['settings'], expired, warnings: [] };
  }

  /** Null for the ticket of another run or member, or one from before a change of the secret key. */
  private open(sender: Sender, runId: string, ticket: string): Ticket | null {
    try {
      return JSON.parse(this.box.open(ticket, contextOf(sender, runId))) as Ticket;
    } catch {
      return null;
    }
  }

  /** Creates a key of the same name and reach, as the member could by hand. Nobody is shown it. */
  private async renew({ tenant, member }: Sender, old: ChosenKey): Promise<ChosenKey> {
    const expires_at = new Date(Date.now() + RENEWAL_MS).toISOString();
    const input = keyInputSchema.parse({ ...old.settings, name: old.name, expires_at });
    const { key } = await this.keys.create(authorOf(member, tenant), input, true);
    const warning = `The key '${old.name}' had expired, so a copy that lasts an hour was created for this run.`;
    return { ...old, secret: key, expired: false, warnings: [warning] };
  }
}
