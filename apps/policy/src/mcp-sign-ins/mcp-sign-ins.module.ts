import { Module } from '@nestjs/common';
import { AuditModule } from '../audit/audit.module';
import { ChangesModule } from '../changes/changes.module';
import { UserSignInModule } from '../user-sign-in/user-sign-in.module';
import { AuthorizationServer } from './authorization-server';
import { Authorizations } from './authorizations';
import { ClientDocuments } from './clients/client-documents';
import { Clients } from './clients/clients';
import { RegisteredClients } from './clients/registered-clients';
import { SignInStore } from './grants/sign-in-store';
import { SignInSweeper } from './grants/sign-in-sweeper';
import { TokenGrants } from './grants/token-grants';
import { McpSignIns } from './mcp-sign-ins';
import { McpSignInsController } from './mcp-sign-ins.controller';

@Module({
  imports: [AuditModule, ChangesModule, UserSignInModule],
  controllers: [McpSignInsController],
  providers: [
    AuthorizationServer,
    Authorizations,
    ClientDocuments,
    Clients,
    McpSignIns,
    RegisteredClients,
    SignInStore,
    SignInSweeper,
    TokenGrants,
  ],
  exports: [AuthorizationServer],
})
export class McpSignInsModule {}
