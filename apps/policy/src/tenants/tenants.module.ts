import { Module } from '@nestjs/common';
import { TenantDeletion } from './tenant-deletion';
import { Tenants } from './tenants';
import { TenantsController } from './tenants.controller';

@Module({ controllers: [TenantsController], providers: [Tenants, TenantDeletion] })
export class TenantsModule {}
