import { Body, Controller, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { erasureInputSchema, erasureSchema, type Erasure, type ErasureInput } from '@toolgate/contracts';
import { CurrentAuthor, type RequestAuthor } from '../changes/current-author';
import { Allow, DeletedTenantToo } from '../platform/access/access';
import { Returns } from '../platform/http/returns';
import { Erasures } from './erasures';

@ApiTags('audit')
@Controller('admin/v1/tenants/:tenant/erasures')
export class ErasuresController {
  constructor(private readonly erasures: Erasures) {}

  @Post()
  @Allow('admin')
  @DeletedTenantToo()
  @Returns(erasureSchema, "Erase one user's name and payloads from everything that the tenant keeps")
  erase(
    @CurrentAuthor() author: RequestAuthor,
    @Body({ schema: erasureInputSchema }) { user }: ErasureInput,
  ): Promise<Erasure> {
    return this.erasures.erase(author, user);
  }
}
