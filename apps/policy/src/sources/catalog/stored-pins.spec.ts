import { describeWithServices, startPostgres } from '@toolgate/testing';
import pg from 'pg';
import { migrate, shippedMigrations } from '../../platform/database/migrate';
import { toolMemory } from '../tool-memory';

describeWithServices('pins stored under the first schema', () => {
  test('stay accepted, with their hints, whatever their text holds', async () => {
    const postgres = await startPostgres();
    const client = new pg.Client(postgres.url);
    await client.connect();
    try {
      await migrate(client, shippedMigrations().slice(0, 1));
      await client.query(`
        INSERT INTO tenants (name, limits, record_prompts, revision, settings_revision) VALUES ('acme', '{}', false, 1, 1);
        INSERT INTO sources (tenant, name, settings, secrets, revision, pinned) VALUES ('acme', 'crm', '{"pin":true}', '', 1, true)`);
      const stored = [
        ['a', true, { name: 'find', description: '\0 \ud800 \\u0000', annotations: { readOnlyHint: true } }],
        ['b', true, { name: 'send', annotations: null }],
        ['c', false, { name: 'send', annotations: { readOnlyHint: true } }],
      ] as const;
      for (const [fingerprint, accepted, definition] of stored) {
        await client.query(
          `INSERT INTO pins (tenant, source, fingerprint, tool, definition, accepted) VALUES ('acme', 'crm', $1, $2, $3, $4)`,
          [fingerprint, JSON.stringify(definition.name), JSON.stringify(definition), accepted],
        );
      }
      await migrate(client, shippedMigrations());

      const [source] = (await client.query('SELECT pinned AS has_baseline, listing FROM sources')).rows;
      const { rows: pins } = await client.query('SELECT * FROM pins ORDER BY fingerprint');
      expect(toolMemory({ ...source, pins })).toEqual({
        pins: ['a', 'b'],
        known_tools: [
          { name: 'find', hints: '{"readOnlyHint":true}', presence: 'expected' },
          { name: 'send', hints: '{}', presence: 'expected' },
        ],
        listing: null,
      });
    } finally {
      await client.end();
      await postgres.stop();
    }
  });
});
