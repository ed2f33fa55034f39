import { Controller, Get, Param, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { latestRestoreSchema, restoreSchema, type LatestRestore, type Member, type Restore } from '@toolgate/contracts';
import { Allow, CurrentMember } from '../../platform/access/access';
import { Returns } from '../../platform/http/returns';
import { Restores } from './restores';

@ApiTags('restores')
@Controller('admin/v1/restores')
@Allow('admin')
export class RestoresController {
  constructor(private readonly restores: Restores) {}

  @Get('latest')
  @Returns(latestRestoreSchema, 'Read the latest restore, with the keys and members to review')
  async latest(): Promise<LatestRestore> {
    return { restore: await this.restores.latest() };
  }

  @Post()
  @Returns(restoreSchema, 'Declare that the database was restored: expire unspent approvals and close open runs', 201)
  declare(@CurrentMember() member: Member): Promise<Restore> {
    return this.restores.declare(member);
  }

  @Post(':id/review')
  @Returns(restoreSchema, "Record that a restore's keys and members have been reviewed")
  review(@CurrentMember() member: Member, @Param('id') id: string): Promise<Restore> {
    return this.restores.review(id, member);
  }
}
