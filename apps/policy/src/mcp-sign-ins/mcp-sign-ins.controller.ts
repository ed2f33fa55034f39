import { Controller, Delete, Get, Param, Query } from '@nestjs/common';
import {
  mcpSignInQuerySchema,
  mcpSignInSchema,
  mcpSignInUserSchema,
  pageSchema,
  revokedSignInsSchema,
  type McpSignIn,
  type McpSignInQuery,
  type McpSignInUser,
  type Page,
  type RevokedSignIns,
} from '@toolgate/contracts';
import { CurrentAuthor, type RequestAuthor } from '../changes/current-author';
import { Allow } from '../platform/access/access';
import { Returns } from '../platform/http/returns';
import { McpSignIns } from './mcp-sign-ins';

@Controller('admin/v1/tenants/:tenant/mcp-sign-ins')
export class McpSignInsController {
  constructor(private readonly signIns: McpSignIns) {}

  @Get()
  @Allow('operator', 'auditor')
  @Returns(pageSchema(mcpSignInSchema), "List users' sign-ins with MCP clients")
  list(
    @Param('tenant') tenant: string,
    @Query({ schema: mcpSignInQuerySchema }) query: McpSignInQuery,
  ): Promise<Page<McpSignIn>> {
    return this.signIns.list(tenant, query);
  }

  @Delete()
  @Allow('operator')
  @Returns(revokedSignInsSchema, "Revoke all of one user's sign-ins")
  revokeUser(
    @CurrentAuthor() author: RequestAuthor,
    @Query({ schema: mcpSignInUserSchema }) query: McpSignInUser,
  ): Promise<RevokedSignIns> {
    return this.signIns.revokeUser(author, query);
  }

  @Get(':id')
  @Allow('operator', 'auditor')
  @Returns(mcpSignInSchema, 'Read a sign-in')
  get(@Param('tenant') tenant: string, @Param('id') id: string): Promise<McpSignIn> {
    return this.signIns.get(tenant, id);
  }

  @Delete(':id')
  @Allow('operator')
  @Returns(null, 'Revoke a sign-in')
  revoke(@CurrentAuthor() author: RequestAuthor, @Param('id') id: string): Promise<void> {
    return this.signIns.revoke(author, id);
  }
}
