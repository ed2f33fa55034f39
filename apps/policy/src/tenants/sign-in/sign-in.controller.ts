import { Body, Controller, Delete, Get, Param, Patch, Put, Query, Req } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import {
  memberSessionQuerySchema,
  memberSessionSchema,
  mergePatchSchema,
  pageSchema,
  signInInputSchema,
  signInSchema,
  type MemberSession,
  type MemberSessionQuery,
  type MergePatch,
  type Page,
  type SignIn,
  type SignInInput,
} from '@toolgate/contracts';
import type { FastifyRequest } from 'fastify';
import { CurrentAuthor, type RequestAuthor } from '../../changes/current-author';
import { Allow } from '../../platform/access/access';
import { BrowserCookies } from '../../platform/access/browser-cookies';
import { Returns } from '../../platform/http/returns';
import { Versioned } from '../../platform/http/versioned';
import { MemberSessions } from './member-sessions';
import { CALLBACK_PATH } from './sign-in-config';
import { SignInStore, type SignInView } from './sign-in-store';

@ApiTags('sign-in')
@Controller('admin/v1/sign-in')
@Allow('admin')
export class SignInController {
  constructor(
    private readonly store: SignInStore,
    private readonly sessions: MemberSessions,
    private readonly cookies: BrowserCookies,
  ) {}

  @Get()
  @Returns(signInSchema, 'Read the settings of single sign-on')
  async get(@Req() request: FastifyRequest): Promise<Versioned<SignIn>> {
    return this.answer(request, await this.store.get());
  }

  @Put()
  @Returns(signInSchema, 'Set up single sign-on, or replace its settings')
  async put(
    @CurrentAuthor() author: RequestAuthor,
    @Body({ schema: signInInputSchema }) input: SignInInput,
    @Req() request: FastifyRequest,
  ): Promise<Versioned<SignIn>> {
    return this.answer(request, await this.store.put(author, input));
  }

  @Patch()
  @Returns(signInSchema, 'Change the settings of single sign-on by JSON merge patch')
  async patch(
    @CurrentAuthor() author: RequestAuthor,
    @Body({ schema: mergePatchSchema }) patch: MergePatch,
    @Req() request: FastifyRequest,
  ): Promise<Versioned<SignIn>> {
    return this.answer(request, await this.store.patch(author, patch));
  }

  @Delete()
  @Returns(null, 'Turn single sign-on off, and end every session')
  delete(@CurrentAuthor() author: RequestAuthor): Promise<void> {
    return this.store.delete(author);
  }

  @Get('sessions')
  @Returns(pageSchema(memberSessionSchema), 'List who is signed in')
  listSessions(@Query({ schema: memberSessionQuerySchema }) query: MemberSessionQuery): Promise<Page<MemberSession>> {
    return this.sessions.list(query);
  }

  @Delete('sessions/:id')
  @Returns(null, "Revoke a session by its id, or all of a member's by theirs")
  revoke(@CurrentAuthor() author: RequestAuthor, @Param('id') id: string): Promise<void> {
    return this.sessions.revoke(author, id);
  }

  private answer(request: FastifyRequest, { body, revision }: Versioned<SignInView>): Versioned<SignIn> {
    return new Versioned({ ...body, redirect_uri: this.cookies.baseUrl(request) + CALLBACK_PATH }, revision);
  }
}
