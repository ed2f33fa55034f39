import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module';
import { ConfigChanges } from './config-changes';
import { ResourceSupport } from './resources/resource-support';

@Module({
  imports: [AuditModule],
  providers: [ConfigChanges, ResourceSupport],
  exports: [ConfigChanges, ResourceSupport],
})
export class ChangesModule {}
