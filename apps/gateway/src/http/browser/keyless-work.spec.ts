import { KeylessWork, LANE, MAX_LANES } from './keyless-work';

const at = (tenant: string): any => ({ reply: { request: { routeOptions: { url: '/token' }, params: { tenant } } } });

function stalled() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  const seen = { started: 0 };
  return { open, seen, step: () => (seen.started++, opened) };
}

test("a tenant's flood waits, is then refused, and delays no other tenant", async () => {
  const [work, { open, seen, step }] = [new KeylessWork(), stalled()];
  const flood = Array.from({ length: LANE.running + LANE.waiting }, () => work.run(at('a'), step));
  await expect(work.run(at('a'), step)).rejects.toMatchObject({ status: 429 });
  expect([await work.run(at('b'), async () => 'served'), seen.started]).toEqual(['served', LANE.running]);
  open();
  await Promise.all(flood);
  expect(seen.started).toBe(flood.length);
});

test('made-up tenants are bounded too, and leave nothing behind', async () => {
  const [work, { open, step }] = [new KeylessWork(), stalled()];
  const flood = Array.from({ length: MAX_LANES }, (_, index) => work.run(at(String(index)), step));
  await expect(work.run(at('one more'), step)).rejects.toMatchObject({ status: 429 });
  open();
  await Promise.all(flood);
  await expect(work.run(at('one more'), step)).resolves.toBeUndefined();
});
