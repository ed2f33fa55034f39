import { parseSettings } from '@toolgate/contracts';
import { settingsSchema } from '../platform/settings';
import { OriginGuard } from './origin-guard';

const guard = (env: Record<string, string>) => new OriginGuard(parseSettings(settingsSchema, env));

test('on loopback, only loopback names are admitted', () => {
  expect(() => guard({}).check('[::1]:8080', undefined)).not.toThrow();
  for (const host of ['tools.example.com', 'localhost.example.com', undefined]) {
    expect(() => guard({}).check(host, undefined)).toThrow('TOOLGATE_MCP_ALLOWED_HOSTS');
  }
});

test('on a network, any host is admitted until some are named, and still no foreign origin', () => {
  const open = { TOOLGATE_HOST: '0.0.0.0' };
  expect(() => guard(open).check('tools.example.com', undefined)).not.toThrow();
  expect(() => guard(open).check('tools.example.com', 'http://tools.example.com')).toThrow('Origin');
  const named = guard({ ...open, TOOLGATE_MCP_ALLOWED_HOSTS: 'gate.example.com' });
  expect(() => named.check('tools.example.com', undefined)).toThrow('Host');
  expect(() => guard({ TOOLGATE_MCP_ALLOWED_HOSTS: '*' }).check('tools.example.com', undefined)).not.toThrow();
});

test.each([
  ['TOOLGATE_MCP_ALLOWED_HOSTS', 'https://tools.example.com'],
  ['TOOLGATE_MCP_ALLOWED_HOSTS', 'tools.example.com:443'],
  ['TOOLGATE_MCP_ALLOWED_ORIGINS', 'ide.example.com'],
  ['TOOLGATE_MCP_ALLOWED_ORIGINS', 'https://*.example.com'],
])('%s=%s, which could never match, stops start-up', (name, value) => {
  expect(() => guard({ [name]: value })).toThrow(`${name}: must be`);
});
