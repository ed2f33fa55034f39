import { sharedTestPolicy } from '../../../app/policy.fixture';
import { dumpTables } from '../../../platform/database/dump-tables.fixture';
import { connectUser } from './connections.fixture';

export default function (): void {
  test("a user's tokens are sealed to that user, are not the shared grant, and end with the tenant", async () => {
    const policy = await sharedTestPolicy();
    const { database, plane } = policy;
    const request = await connectUser(policy);
    const where = { tenant: request.tenant };
    expect(await plane.credentials.userToken(request)).toMatchObject({ token: 'CANARY-access-1' });
    expect(await dumpTables(database)).not.toContain('CANARY-access-1');
    await expect(plane.credentials.accessToken(request)).rejects.toMatchObject({ code: 'oauth_failed' });

    const row = await database.connection.findFirstOrThrow({ where });
    await database.connection.update({ where: { id: row.id }, data: { owner: 'another' } });
    await expect(
      plane.userConnections.list({ ...where, owners: { voucher: request.owner.voucher }, limit: 1 }),
    ).rejects.toThrow('altered or moved');

    await policy.admin('DELETE', `/tenants/${request.tenant}`);
    expect([await database.connection.count({ where }), await database.connectionAttempt.count({ where })]).toEqual([
      0, 0,
    ]);
  });
}
