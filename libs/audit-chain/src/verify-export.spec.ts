import { generateKeyPairSync } from 'node:crypto';
import { canonicalJson } from '@toolgate/exact-json';
import fc from 'fast-check';
import { exportLine, GENESIS, linkHash, openEvent, sealEvent, signCheckpoint, verifyExport, type AuditEvent } from '.';

function newKey() {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const names = { kid: 'one', alg: 'EdDSA' };
  return {
    secret: { ...privateKey.export({ format: 'jwk' }), ...names } as Record<string, string>,
    file: JSON.stringify({ keys: [{ ...publicKey.export({ format: 'jwk' }), ...names }] }),
  };
}

const key = newKey();
const envelope = { version: 1, id: 'evt', tenant: 'acme', time: '2030-01-01T00:00:00.000Z' } as const;

const approval = (approval_reason: string): AuditEvent => ({
  ...envelope,
  type: 'approval',
  call_id: 'call_1',
  approval_id: 'apr_1',
  decision: 'approved',
  approver: 'dana',
  approval_reason,
});
const change: AuditEvent = {
  ...envelope,
  type: 'change',
  policy_revision: 1,
  member: 'admin',
  action: 'create',
  kind: 'source',
  name: 'desk',
  before: null,
  after: { allowed_tools: ['a'] },
};
const erasure = (through_seq: number): AuditEvent => ({
  ...envelope,
  type: 'erasure',
  from_seq: 1,
  through_seq,
  retention_days: 1,
});

function exported(events: AuditEvent[], signed = events.length) {
  const hashes = [GENESIS];
  const lines = events.map((event, index) => {
    const sealed = sealEvent(event);
    hashes.push(linkHash(hashes[index]!, index + 1, sealed.header));
    return exportLine({ ...sealed, seq: index + 1, prev: hashes[index]!, hash: hashes[index + 1]! }).trimEnd();
  });
  const head = { tenant: 'acme', seq: signed, hash: hashes[signed]!, time: envelope.time };
  const checkpoint = JSON.stringify(signCheckpoint(head, key.secret));
  return { lines, checkpoint, verify: (given: string[]) => verifyExport(given, checkpoint, key.file) };
}

const blank = (line: string) => JSON.stringify({ ...JSON.parse(line), salt: null, payload: null });
const four = () => ['a', 'b', 'c', 'd'].map(approval);

const anyText = fc.string({ unit: fc.constantFrom('a', '"', '\\', '\0', '\n', '\u2028', '\ud800', '🙂', 'é') });
const anyEvents = fc.array(fc.oneof(anyText.map(approval), fc.constant(change)), { minLength: 2, maxLength: 6 });

describe('verifyExport', () => {
  it('accepts any untouched export, whose events read back exactly', () =>
    fc.assert(
      fc.asyncProperty(anyEvents, async (events) => {
        const { lines, verify } = exported(events);
        expect(lines.join()).not.toMatch(/[\0\n\u2028\p{Surrogate}]/u);
        expect(await verify(lines)).toMatchObject({ ok: true, verified: events.length, unverified: 0, erased: 0 });
        expect(events.map((event) => openEvent({ ...sealEvent(event), seq: 1 }))).toMatchObject(events);
      }),
      { seed: 1, numRuns: 50 },
    ));

  it('fails any single change to an export, and names the record', () =>
    fc.assert(
      fc.asyncProperty(anyEvents, fc.nat(), fc.nat(), fc.nat(), async (events, which, where, how) => {
        const { lines, verify } = exported([...events, approval('last')]);
        const at = which % events.length;
        const line = lines[at]!;
        const record = JSON.parse(line);
        const field = Object.keys(record)[where % Object.keys(record).length]!;
        const offset = where % line.length;
        const char = [...'Zz9"{,'].filter((other) => other !== line[offset])[how % 5];
        const edits = [
          line.slice(0, offset) + char + line.slice(offset + 1),
          line.slice(0, offset) + line.slice(offset + 1),
          JSON.stringify({ ...record, [field]: 'other' }),
          JSON.stringify({ ...record, [field]: undefined }),
          JSON.stringify({ ...record, note: 'added' }),
          `{"type":"erasure",${line.slice(1)}`,
          ...(record.payload ? [blank(line), JSON.stringify({ ...record, payload: null })] : []),
        ];
        const changes: [string, string[]][] = [
          ...edits.map((edit): [string, string[]] => ['edited', lines.with(at, edit)]),
          ['removed', lines.toSpliced(at, 1)],
          ['reordered', lines.toSpliced(at, 2, lines[at + 1]!, line)],
          ['cut', lines.slice(0, at)],
          ['cut', [...lines.slice(0, at), line.slice(0, offset)]],
        ];
        for (const [problem, changed] of changes) {
          expect(await verify(changed)).toMatchObject({ ok: false, problem, seq: at + 1 });
        }
      }),
      { seed: 2, numRuns: 200 },
    ));

  it('skips repeats, with or without their payload, but not another record of the same number', async () => {
    const { lines, verify } = exported(four());
    const copy = [...lines.slice(0, 3), blank(lines[1]!), ...lines.slice(2), lines[0]!];
    expect(await verify(copy)).toMatchObject({ ok: true, verified: 4, repeated: 3, erased: 0 });
    for (const forged of [exported(four()).lines[1]!, lines[1]!.replace('"b"', '"x"')]) {
      expect(await verify([...lines, forged])).toMatchObject({ ok: false, problem: 'edited' });
    }
    expect(await verify([lines[0]!, lines[0]!, ...lines.slice(2)])).toMatchObject({ problem: 'removed', seq: 2 });
  });

  it('catches a record that was edited and hashed again, and a whole chain rewritten', async () => {
    const { lines, verify } = exported(four());
    const { seq, prev, hash, salt, payload, ...header } = { ...JSON.parse(lines[1]!), approver: 'eve' };
    const forged = { seq, prev, salt, payload, ...header, hash: linkHash(prev, seq, canonicalJson(header)) };
    expect(forged.hash).not.toBe(hash);
    expect(await verify(lines.with(1, JSON.stringify(forged)))).toMatchObject({ problem: 'edited', seq: 2 });
    expect(await verify(exported(four()).lines)).toMatchObject({ ok: false, problem: 'edited' });
  });

  it('reports records past the checkpoint as unverified', async () => {
    const { lines, verify } = exported(four(), 3);
    const result = await verify(lines);
    expect(result).toMatchObject({ ok: true, verified: 3, unverified: 1 });
    expect(result.message).toContain('unverified');
  });

  it('accepts a blank payload only where an erasure event covers it', async () => {
    const events = [approval('a'), change, approval('b'), approval('c'), erasure(3)];
    const { lines, verify } = exported(events);
    const erase = (given: string[], through: number) => given.map((line, at) => (at < through ? blank(line) : line));
    expect(await verify(erase(lines, 3))).toMatchObject({ ok: true, erased: 2, erasure_unverified: false });
    expect(await verify(erase(lines, 4))).toMatchObject({ ok: false, problem: 'edited', seq: 4 });

    const older = exported(events, 4);
    expect(await older.verify(erase(older.lines, 3))).toMatchObject({ ok: true, erasure_unverified: true });
  });

  it("accepts the blank payloads that a user's erasure lists, and no others", async () => {
    const listing: AuditEvent = { ...envelope, type: 'erasure', seqs: [1, 3, 6] };
    const { lines, verify } = exported([...four(), listing, approval('later')]);
    const erase = (...seqs: number[]) => verify(lines.map((line, at) => (seqs.includes(at + 1) ? blank(line) : line)));
    expect(await erase(1, 3)).toMatchObject({ ok: true, erased: 2 });
    expect(await erase(1, 2, 3)).toMatchObject({ ok: false, problem: 'edited', seq: 2 });
    expect(await erase(1, 3, 6)).toMatchObject({ ok: false, problem: 'edited', seq: 6 });
  });

  it('reads files with a byte order mark, CRLF or blank lines as clean ones', async () => {
    const { lines, checkpoint } = exported(four());
    const saved = `\uFEFF${lines.join('\r\n')}\r\n\r\n`.split('\n');
    const result = await verifyExport(saved, `\uFEFF${checkpoint}\r\n`, `\uFEFF${key.file}\r\n`);
    expect(result).toEqual(await verifyExport(lines, checkpoint, key.file));
    expect(result.ok).toBe(true);
  });

  it('says what is wrong with the wrong files', async () => {
    const { lines, checkpoint, verify } = exported(four());
    const shorter = checkpoint.replace('"seq":4', '"seq":3');
    expect((await verifyExport(lines, shorter, key.file)).message).toMatch(/signature/);
    expect((await verifyExport(lines, checkpoint, newKey().file)).message).toMatch(/signature/);
    expect((await verifyExport(lines, key.file, key.file)).message).toMatch(/checkpoint file/);
    expect((await verifyExport(lines, checkpoint, 'x')).message).toMatch(/public key file/);
    expect((await verify(['seq,time', '1,2030'])).message).toMatch(/format=jsonl/);
  });
});
