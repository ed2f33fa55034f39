import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { judgingEgress } from './judging-egress.fixture';
import { startTestPolicy } from './policy.fixture';

const page = readFileSync(new URL('../../../../docs/admin-api.md', import.meta.url), 'utf8');
const blocks = (language: string) =>
  [...page.matchAll(new RegExp(`\`\`\`${language}\n([^\`]*)`, 'g'))].map(([, text]) => text!);

export default function (): void {
  test('the commands and the document in docs/admin-api.md work', async () => {
    const policy = await startTestPolicy({ egress: judgingEgress() });
    try {
      const script = blocks('sh')[0]!.replace('http://127.0.0.1:8081', policy.url);
      const { stdout } = await promisify(execFile)('sh', ['-ec', script], {
        env: { ...policy.env, PATH: process.env.PATH },
      });
      expect(stdout).not.toContain('"error"');
      expect(stdout).toContain('"key":"tgk_');

      const document = blocks('json').find((text) => text.includes('"version"'));
      const { body } = await policy.admin('PUT', '/tenants/acme/config', document);
      expect(body.changes.map(({ kind }: any) => kind)).toEqual(['provider', 'source', 'rules']);
    } finally {
      await policy.close();
    }
  });
}
