import { Body, Controller, Delete, Get, Param, Patch, Post, Query } from '@nestjs/common';
import {
  createdMemberSchema,
  memberInputSchema,
  memberSchema,
  mergePatchSchema,
  pageQuerySchema,
  pageSchema,
  type CreatedMember,
  type Member,
  type MemberInput,
  type MergePatch,
  type Page,
  type PageQuery,
} from '@toolgate/contracts';
import { CurrentAuthor, type RequestAuthor } from '../../changes/current-author';
import { Allow, AllowAnyMember, CurrentMember } from '../../platform/access/access';
import { Returns } from '../../platform/http/returns';
import type { Versioned } from '../../platform/http/versioned';
import { Members } from './members';

@Controller('admin/v1')
export class MembersController {
  constructor(private readonly members: Members) {}

  @Get('me')
  @AllowAnyMember()
  @Returns(memberSchema, 'The member whose token or cookie this is')
  me(@CurrentMember() member: Member): Member {
    return member;
  }

  @Get('members')
  @Allow('admin')
  @Returns(pageSchema(memberSchema), 'List members')
  list(@Query({ schema: pageQuerySchema }) query: PageQuery): Promise<Page<Member>> {
    return this.members.list(query);
  }

  @Post('members')
  @Allow('admin')
  @Returns(createdMemberSchema, 'Add a member. The token is shown once.', 201)
  create(
    @CurrentAuthor() author: RequestAuthor,
    @Body({ schema: memberInputSchema }) input: MemberInput,
  ): Promise<CreatedMember> {
    return this.members.create(author, input);
  }

  @Get('members/:id')
  @Allow('admin')
  @Returns(memberSchema, 'Read a member')
  get(@Param('id') id: string): Promise<Versioned<Member>> {
    return this.members.get(id);
  }

  @Patch('members/:id')
  @Allow('admin')
  @Returns(memberSchema, 'Change a member by JSON merge patch')
  patch(
    @CurrentAuthor() author: RequestAuthor,
    @Param('id') id: string,
    @Body({ schema: mergePatchSchema }) patch: MergePatch,
  ): Promise<Versioned<Member>> {
    return this.members.patch(author, id, patch);
  }

  @Delete('members/:id')
  @Allow('admin')
  @Returns(null, 'Remove a member')
  delete(@CurrentAuthor() author: RequestAuthor, @Param('id') id: string): Promise<void> {
    return this.members.delete(author, id);
  }
}
