import { Module } from '@nestjs/common';
import { ChangesModule } from '../../changes/changes.module';
import { AuthController } from './auth.controller';
import { MemberSessions } from './member-sessions';
import { SignInAttempts } from './sign-in-attempts';
import { SignInChecks } from './sign-in-checks';
import { SignInFlow } from './sign-in-flow';
import { SignInStore } from './sign-in-store';
import { SignInController } from './sign-in.controller';

@Module({
  imports: [ChangesModule],
  controllers: [AuthController, SignInController],
  providers: [MemberSessions, SignInAttempts, SignInChecks, SignInFlow, SignInStore],
  exports: [SignInStore],
})
export class SignInModule {}
