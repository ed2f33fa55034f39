import { jest } from '@jest/globals';
import { ApiCatalogs } from './api-catalogs';

afterEach(() => jest.restoreAllMocks());

test('tools are asked for once in their lifetime, and outlast an outage unless a newer list is demanded', async () => {
  const clock = jest.spyOn(performance, 'now').mockReturnValue(0);
  const tools = [{ name: 'a', fingerprint: 'f', definition: '{"name":"a"}' }];
  const apiTools = jest.fn(async ({ known }: any): Promise<any> => (known ? null : { version: 1, digest: 'd', tools }));
  const catalogs = new ApiCatalogs({ apiTools });
  const list = (more = {}) =>
    catalogs.list({ tenant: 't', label: 'api', prepare() {} }, { generation: 1, ttlSeconds: null, ...more });

  const [first] = await Promise.all([list(), list()]);
  expect(list()).toBe(first);
  expect(await list({ ttlSeconds: 0 })).toBe(first);
  expect(apiTools).toHaveBeenCalledTimes(2);

  clock.mockReturnValue(601_000);
  apiTools.mockRejectedValue(new Error('down'));
  expect(await list()).toBe(first);
  expect(list()).toBe(first);
  for (const demand of [{ maxAgeSeconds: 5 }, { ttlSeconds: 5 }, { generation: 2 }]) {
    await expect(list(demand)).rejects.toThrow('down');
  }
});
