import { parseSettings } from '@toolgate/contracts';
import { settingsSchema } from '../platform/settings';
import { TenantShares, type Share } from './tenant-shares';

const MIB = 2 ** 20;

function withDefaults(): TenantShares {
  const settings = parseSettings(settingsSchema, {});
  return new TenantShares({
    requests: settings.TOOLGATE_MAX_OPEN_REQUESTS,
    bodyBytes: settings.TOOLGATE_MAX_OPEN_BODY_BYTES,
  });
}

/** Opens requests until one is refused. */
function fill(shares: TenantShares, tenant: string, bytes: number): Share[] {
  for (const taken: Share[] = []; ;) {
    let share: Share | undefined;
    try {
      (share = shares.take(tenant)).addBytes(bytes);
      taken.push(share);
    } catch (error) {
      expect(error).toMatchObject({ status: 429, retryAfterSeconds: 1 });
      share?.release();
      return taken;
    }
  }
}

it('gives a tenant half of the requests that the others leave, and takes them back', () => {
  const shares = withDefaults();
  const taken = ['a', 'b', 'c'].map((tenant) => fill(shares, tenant, 100_000));
  expect(taken.map(({ length }) => length)).toEqual([2500, 1250, 625]);
  for (const share of taken.flat()) share.release();
  expect(fill(shares, 'c', 0)).toHaveLength(2500);
});

it('does so with bytes too, and admits small requests beside the large ones', () => {
  const shares = withDefaults();
  expect(['a', 'b'].map((tenant) => fill(shares, tenant, 32 * MIB).length)).toEqual([6, 3]);
  expect(fill(shares, 'a', 60_000).length).toBeGreaterThan(2000);
});

it('keeps counting a request whose work goes on after its reply has closed', () => {
  const shares = withDefaults();
  const [share] = fill(shares, 'a', 32 * MIB);
  share!.hold();
  share!.release();
  expect(fill(shares, 'a', 32 * MIB)).toHaveLength(0);
  share!.release();
  expect(fill(shares, 'a', 32 * MIB)).toHaveLength(1);
});

it('refuses settings under which the largest body could never be admitted', () => {
  expect(() => parseSettings(settingsSchema, { TOOLGATE_MAX_BODY_BYTES: String(200 * MIB) })).toThrow(
    'TOOLGATE_MAX_OPEN_BODY_BYTES: must be at least twice',
  );
});
