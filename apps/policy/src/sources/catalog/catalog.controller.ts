import { Body, Controller, createParamDecorator, type ExecutionContext, Get, Param, Post, Query } from '@nestjs/common';
import {
  acceptedPinsSchema,
  acceptInputSchema,
  pageQuerySchema,
  refreshedSchema,
  sourceCheckSchema,
  sourceItemsSchema,
  sourceToolsSchema,
  unacceptedToolsSchema,
  type AcceptedPins,
  type AcceptInput,
  type PageQuery,
  type Refreshed,
  type SourceCheck,
  type SourceItems,
} from '@toolgate/contracts';
import { stringifyJson } from '@toolgate/exact-json';
import { CurrentAuthor, type RequestAuthor } from '../../changes/current-author';
import { Allow, type MemberRequest } from '../../platform/access/access';
import { JsonText, Returns } from '../../platform/http/returns';
import { Sources } from '../sources';
import { Catalogs } from './catalogs';
import { DefinitionReviews } from './definition-reviews';
import { ItemListings } from './item-listings';
import type { Asker } from './listing-tokens';

/** Every page lists the source afresh, so pages are as large as they may be. */
const toolsQuerySchema = pageQuerySchema.extend({ limit: pageQuerySchema.shape.limit.unwrap().default(1000) });

const CurrentAsker = createParamDecorator((_data: unknown, context: ExecutionContext): Asker => {
  const { member, headers } = context.switchToHttp().getRequest<MemberRequest>();
  return { member, userToken: headers['x-toolgate-user-token']?.toString().replace(/^bearer\s+/i, '') };
});

@Controller('admin/v1/tenants/:tenant/sources/:label')
export class CatalogController {
  constructor(
    private readonly catalogs: Catalogs,
    private readonly items: ItemListings,
    private readonly reviews: DefinitionReviews,
    private readonly sources: Sources,
  ) {}

  /** As text, since a definition may hold integers that only `stringifyJson` writes. */
  @Get('tools')
  @Allow('operator', 'auditor')
  @JsonText()
  @Returns(sourceToolsSchema, "List a source's tools live, with whether and why each is visible")
  async tools(
    @Param('tenant') tenant: string,
    @Param('label') label: string,
    @Query({ schema: toolsQuerySchema }) query: PageQuery,
    @CurrentAsker() asker: Asker,
  ): Promise<string> {
    return stringifyJson(await this.catalogs.tools(tenant, label, query, asker));
  }

  @Get('resources')
  @Allow('operator', 'auditor')
  @Returns(sourceItemsSchema, "List a source's resources live, with whether and why each is visible")
  resources(
    @Param('tenant') tenant: string,
    @Param('label') label: string,
    @Query({ schema: toolsQuerySchema }) query: PageQuery,
    @CurrentAsker() asker: Asker,
  ): Promise<SourceItems> {
    return this.items.page(tenant, label, 'resource', query, asker);
  }

  @Get('prompts')
  @Allow('operator', 'auditor')
  @Returns(sourceItemsSchema, "List a source's prompts live, with whether and why each is visible")
  prompts(
    @Param('tenant') tenant: string,
    @Param('label') label: string,
    @Query({ schema: toolsQuerySchema }) query: PageQuery,
    @CurrentAsker() asker: Asker,
  ): Promise<SourceItems> {
    return this.items.page(tenant, label, 'prompt', query, asker);
  }

  @Get('changes')
  @Allow('operator', 'auditor')
  @JsonText()
  @Returns(unacceptedToolsSchema, 'List the new and changed definitions that nobody has accepted')
  async changes(
    @Param('tenant') tenant: string,
    @Param('label') label: string,
    @Query({ schema: pageQuerySchema }) query: PageQuery,
  ): Promise<string> {
    return stringifyJson(await this.reviews.unaccepted(tenant, label, query));
  }

  @Post('check')
  @Allow('operator', 'auditor')
  @Returns(sourceCheckSchema, 'Connect to a source and say which step fails')
  check(
    @Param('tenant') tenant: string,
    @Param('label') label: string,
    @CurrentAsker() asker: Asker,
  ): Promise<SourceCheck> {
    return this.catalogs.check(tenant, label, asker);
  }

  @Post('refresh')
  @Allow('operator')
  @Returns(refreshedSchema, 'Drop cached discovery on every gateway')
  refresh(@CurrentAuthor() author: RequestAuthor, @Param('label') label: string): Promise<Refreshed> {
    return this.sources.refresh(author, label);
  }

  @Post('accept')
  @Allow('operator')
  @Returns(acceptedPinsSchema, 'Accept changed or new definitions of a source')
  async accept(
    @CurrentAuthor() author: RequestAuthor,
    @Param('label') label: string,
    @Body({ schema: acceptInputSchema }) { fingerprints }: AcceptInput,
  ): Promise<AcceptedPins> {
    return { pins: await this.reviews.accept(author, label, fingerprints) };
  }
}
