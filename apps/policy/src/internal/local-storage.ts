import { Injectable } from '@nestjs/common';
import type { Storage } from '@toolgate/contracts';
import { validateEvents } from '../audit/ingest/validate-events';
import { AuditLog } from '../audit/log/audit-log';
import { DiskSpace } from '../platform/database/disk-space';
import { RestoreWatch } from '../runs/restore/restore-watch';

@Injectable()
export class LocalStorage implements Storage {
  constructor(
    private readonly log: AuditLog,
    private readonly diskSpace: DiskSpace,
    private readonly restoreWatch: RestoreWatch,
  ) {}

  appendEvents: Storage['appendEvents'] = async (batch) => {
    await this.log.write(validateEvents(batch));
    return null;
  };

  status: Storage['status'] = async ({ seen }) => {
    if (this.diskSpace.full) return { disk_full: true, mark: seen };
    const { mark } = this.restoreWatch;
    if (seen && seen.hash !== mark?.hash) await this.restoreWatch.check([seen]);
    return { disk_full: false, mark: seen && seen.time > (mark?.time ?? 0) ? seen : mark };
  };
}
