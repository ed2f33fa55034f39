import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { json } from 'node:stream/consumers';
import { parse } from 'yaml';
import { playScenario, type Scenario } from './client-driver.fixture';
import { runSuite } from './run-suite.fixture';

/** Scenarios whose server misbehaves or takes no call, and the reason that the client must give for stopping. */
const REFUSALS: Record<string, RegExp> = {
  'json-schema-ref-no-deref': /Method not found/,
  'auth/scope-retry-limit': /403/,
  'auth/resource-mismatch': /describes another resource/,
  'auth/iss-supported-missing': /'iss'/,
  'auth/iss-wrong-issuer': /'iss'/,
  'auth/iss-unexpected': /'iss'/,
  'auth/iss-normalized': /'iss'/,
  'auth/metadata-issuer-mismatch': /'issuer'/,
};

it.each(['2025-11-25', '2026-07-28'])(
  'passes the official client conformance suite for %s',
  async (revision) => {
    const endings = new Map<string, string>();
    const driver = createServer({ allowHalfOpen: true }, async (socket) => {
      const scenario = (await json(socket.iterator({ destroyOnReturn: false }))) as Scenario;
      endings.set(scenario.name, await playScenario(scenario).then(() => 'done', String));
      socket.end();
    });
    await once(driver.listen(0, '127.0.0.1'), 'listening');
    const baseline = `client-expected-failures-${revision}.yaml`;

    const { passed, output } = await runSuite(
      [
        'client',
        '--requirements',
        revision,
        '--command',
        'node hand-over.js',
        '--expected-failures',
        baseline,
        '--timeout',
        '150000',
        '--verbose',
      ],
      { DRIVER_PORT: String((driver.address() as AddressInfo).port) },
    ).finally(() => driver.close());

    const summary = output.slice(Math.max(0, output.indexOf('=== SUITE SUMMARY')));
    if (!passed) throw new Error(`${summary}\n${[...endings].map((ending) => ending.join(': ')).join('\n')}`);

    // The suite's own verdict leaves out extensions, client credentials among them, and how the client ended.
    const entries: string[] = parse(readFileSync(new URL(baseline, import.meta.url), 'utf8')).client;
    const excused = new Set(entries.map((entry) => entry.split(':')[0]));
    const marked = (mark: string) =>
      [...summary.matchAll(new RegExp(`^${mark} (\\S+): \\d+ passed`, 'gm'))].map(([, name]) => name!);
    expect(new Set(marked('✗'))).toEqual(excused);
    expect(marked('✓')).toEqual(
      expect.arrayContaining([
        'tools_call',
        'auth/client-credentials-basic',
        'auth/client-credentials-jwt',
        'auth/enterprise-managed-authorization',
      ]),
    );
    expect(
      marked('✓')
        .filter((name) => !(REFUSALS[name] ?? /^done$/).test(endings.get(name) ?? ''))
        .map((name) => [name, endings.get(name)]),
    ).toEqual([]);
  },
  180_000,
);
