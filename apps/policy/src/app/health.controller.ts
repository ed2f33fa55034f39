import { Controller, Get, Inject } from '@nestjs/common';
import { diskFullError, ToolgateError } from '@toolgate/contracts';
import { probeRedis } from '@toolgate/server';
import type { Redis } from 'ioredis';
import { z } from 'zod';
import { Public } from '../platform/access/access';
import { Database } from '../platform/database/database';
import { DiskSpace } from '../platform/database/disk-space';
import { Returns } from '../platform/http/returns';
import { REDIS } from '../platform/tokens';

const healthSchema = z.object({ status: z.literal('ok') });
type Health = z.infer<typeof healthSchema>;

@Controller()
@Public()
export class HealthController {
  constructor(
    private readonly database: Database,
    private readonly diskSpace: DiskSpace,
    @Inject(REDIS) private readonly redis: Redis | null,
  ) {}

  @Get('healthz')
  @Returns(healthSchema, 'Whether the process is alive')
  alive(): Health {
    return { status: 'ok' };
  }

  @Get('readyz')
  @Returns(healthSchema, 'Whether the database and Redis answer, and the database has room')
  async ready(): Promise<Health> {
    if (this.diskSpace.full) throw diskFullError('policy_unavailable');
    await Promise.all([this.database.$queryRaw`SELECT 1`, this.redis && probeRedis(this.redis).catch(refuse)]);
    return { status: 'ok' };
  }
}

function refuse(cause: unknown): never {
  throw new ToolgateError('policy_unavailable', 'Redis is unavailable, or takes no writes.', { cause });
}
