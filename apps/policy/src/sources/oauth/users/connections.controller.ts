import { Controller, Delete, Get, Param, Query } from '@nestjs/common';
import {
  connectionPageSchema,
  connectionQuerySchema,
  type ConnectionQuery,
  type Page,
  type UserConnection,
} from '@toolgate/contracts';
import type { Author } from '../../../changes/config-changes';
import { CurrentAuthor } from '../../../changes/current-author';
import { Allow } from '../../../platform/access/access';
import { Returns } from '../../../platform/http/returns';
import { UserConnections } from './user-connections';

@Controller('admin/v1/tenants/:tenant/connections')
export class ConnectionsController {
  constructor(private readonly connections: UserConnections) {}

  @Get()
  @Allow('operator', 'auditor')
  @Returns(connectionPageSchema, 'List the accounts that users have connected to sources')
  list(
    @Param('tenant') tenant: string,
    @Query({ schema: connectionQuerySchema }) { source, user, ...page }: ConnectionQuery,
  ): Promise<Page<UserConnection>> {
    return this.connections.list(tenant, { source, user }, page);
  }

  @Delete(':id')
  @Allow('operator')
  @Returns(null, "Revoke a user's connection")
  revoke(@CurrentAuthor() author: Author, @Param('id') id: string): Promise<void> {
    return this.connections.revoke(author, id);
  }
}
