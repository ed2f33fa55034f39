import { Body, Delete, Get, Param, Patch, Put, Query } from '@nestjs/common';
import {
  forceQuerySchema,
  invalidField,
  mergePatchSchema,
  pageQuerySchema,
  pageSchema,
  warningsField,
  type ForceQuery,
  type MergePatch,
  type Page,
  type PageQuery,
} from '@toolgate/contracts';
import { z } from 'zod';
import { Allow } from '../../platform/access/access';
import { Returns } from '../../platform/http/returns';
import type { Versioned } from '../../platform/http/versioned';
import { CurrentAuthor, type RequestAuthor } from '../current-author';
import type { NamedResources, ResourceKind, Reviewer } from './named-resources';

type ReviewerFor<Input, Config> = (tenant: string, name: string, force: boolean) => Reviewer<Input, Config>;

/**
 * The five routes of a named resource, as a class for a controller at `admin/v1/tenants/:tenant/KINDs` to extend.
 * The saves of a `reviewed` kind take `force` and answer with `warnings`, and its controller gives `reviewerFor`.
 */
export function resourceRoutes<Input, Config extends object>(
  { kind, nameField, schema, adminOnly }: ResourceKind<Input, Config>,
  viewSchema: z.ZodObject,
  { reviewed = false } = {},
): new (resources: NamedResources<Input, Config>, reviewerFor?: ReviewerFor<Input, Config>) => object {
  const item = `:${nameField}`;
  const editor = adminOnly ? 'admin' : 'operator';
  const warned = reviewed ? warningsField : {};
  const savedSchema = viewSchema.safeExtend(warned);
  const querySchema = reviewed ? forceQuerySchema : z.strictObject({});

  /** An answer may be sent back as a body, so a body may repeat the name in the path. */
  const bodySchema = (schema as unknown as z.ZodObject).safeExtend({ [nameField]: z.string().optional(), ...warned });
  const toInput = ({ [nameField]: given, ...body }: MergePatch, name: string): MergePatch => {
    if (given !== undefined && given !== name) throw invalidField(nameField, 'must be the one in the path');
    if (reviewed) delete body.warnings;
    return body;
  };

  class ResourceRoutes {
    constructor(
      private readonly resources: NamedResources<Input, Config>,
      private readonly reviewerFor?: ReviewerFor<Input, Config>,
    ) {}

    @Get()
    @Allow('operator', 'auditor')
    @Returns(pageSchema(viewSchema), `List ${kind}s`)
    list(@Param('tenant') tenant: string, @Query({ schema: pageQuerySchema }) query: PageQuery): Promise<Page<object>> {
      return this.resources.list(tenant, query);
    }

    @Get(item)
    @Allow('operator', 'auditor')
    @Returns(viewSchema, `Read a ${kind}`)
    get(@Param('tenant') tenant: string, @Param(nameField) name: string): Promise<Versioned<object>> {
      return this.resources.get(tenant, name);
    }

    @Put(item)
    @Allow(editor)
    @Returns(savedSchema, `Create or replace a ${kind}`)
    put(
      @CurrentAuthor() author: RequestAuthor,
      @Param(nameField) name: string,
      @Body({ schema: bodySchema }) body: MergePatch,
      @Query({ schema: querySchema }) { force = false }: Partial<ForceQuery>,
    ): Promise<Versioned<object>> {
      return this.resources.put(
        author,
        name,
        toInput(body, name) as Input,
        this.reviewerFor?.(author.tenant, name, force),
      );
    }

    @Patch(item)
    @Allow(editor)
    @Returns(savedSchema, `Change a ${kind} by JSON merge patch`)
    patch(
      @CurrentAuthor() author: RequestAuthor,
      @Param(nameField) name: string,
      @Body({ schema: mergePatchSchema }) patch: MergePatch,
      @Query({ schema: querySchema }) { force = false }: Partial<ForceQuery>,
    ): Promise<Versioned<object>> {
      return this.resources.patch(author, name, toInput(patch, name), this.reviewerFor?.(author.tenant, name, force));
    }

    @Delete(item)
    @Allow(editor)
    @Returns(null, `Delete a ${kind}`)
    delete(@CurrentAuthor() author: RequestAuthor, @Param(nameField) name: string): Promise<void> {
      return this.resources.delete(author, name);
    }
  }
  return ResourceRoutes;
}
