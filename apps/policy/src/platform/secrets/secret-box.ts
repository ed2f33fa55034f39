import { createCipheriv, createDecipheriv, createHash } from 'node:crypto';
import { ToolgateError } from '@toolgate/contracts';
import { random } from 'nanoid';

const VERSION = 'v1';
const IV_BYTES = 12;
const TAG_BYTES = 16;

/** A text column, nullable or not, that holds what `seal` returns. Names are those in SQL. */
export interface SealedColumn {
  table: string;
  column: string;
  /** The columns of the primary key. */
  key: readonly string[];
  /** Other columns that `context` reads. */
  reads?: readonly string[];
  /** The context that the row's value was sealed with. Each column is given as text. */
  context(row: Record<string, string>): string;
}

/**
 * AES-256-GCM, written as `v1.KEY_ID.BASE64`. The context says where a value belongs, such as `sources/acme/crm`,
 * so a value that is copied to another row does not open.
 */
export class SecretBox {
  /** What every value sealed under the newest key begins with. */
  readonly prefix: string;
  readonly columns: SealedColumn[] = [];
  private readonly keys: Map<string, Buffer>;

  /** `keys`: base64, newest first. */
  constructor(keys: readonly string[]) {
    const decoded = keys.map((key) => Buffer.from(key, 'base64'));
    this.keys = new Map(decoded.map((key) => [prefixOf(key), key]));
    this.prefix = prefixOf(decoded[0] as Buffer);
  }

  /** Call it from a constructor, so that `toolgate secrets rotate` covers the column. */
  register(column: SealedColumn): void {
    this.columns.push(column);
  }

  seal(text: string, context: string): string {
    // These come from the system's generator too, which is asked for many at a time.
    const iv = random(IV_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.keys.get(this.prefix) as Buffer, iv);
    cipher.setAAD(Buffer.from(this.prefix + context));
    return (
      this.prefix + Buffer.concat([iv, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString('base64')
    );
  }

  open(sealed: string, context: string): string {
    const prefix = sealed.slice(0, this.prefix.length);
    const key = this.keys.get(prefix);
    if (!key) throw new ToolgateError('internal_error', 'A stored secret needs a key that TOOLGATE_SECRET_KEY lacks.');
    const bytes = Buffer.from(sealed.slice(prefix.length), 'base64');
    try {
      const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
      decipher.setAAD(Buffer.from(prefix + context)).setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    } catch (cause) {
      throw new ToolgateError('internal_error', 'A stored secret was altered or moved.', { cause });
    }
  }
}

function prefixOf(key: Buffer): string {
  return `${VERSION}.${createHash('sha256').update('toolgate key id').update(key).digest('hex').slice(0, 12)}.`;
}
