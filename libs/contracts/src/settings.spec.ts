import { z } from 'zod';
import { parseSettings, portSetting } from './settings';

const portOf = (PORT?: string) => parseSettings(z.object({ PORT: portSetting(8080) }), PORT ? { PORT } : {}).PORT;

it('takes the address that Kubernetes injects for a Service as no port at all', () => {
  expect([portOf('tcp://10.96.0.7:80'), portOf('tcp://[fd00::7]:80'), portOf(), portOf('9000')]).toEqual([
    8080, 8080, 8080, 9000,
  ]);
  expect(() => portOf('http://10.96.0.7:80')).toThrow('PORT: must be a port number');
});
