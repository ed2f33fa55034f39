import { Body, Controller, HttpCode, Param, Post } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import { internalOperations, parseInput, storageOperations } from '@toolgate/contracts';
import type { z } from 'zod';
import { AllowGateway } from '../platform/access/access';
import { notFound } from '../platform/http/not-found';
import { LocalPlane, type Operation } from './local-plane';

@Controller('internal/v1')
@AllowGateway()
@ApiExcludeController()
export class InternalController {
  private readonly operations = new Map<string, Operation>();

  constructor(plane: LocalPlane) {
    const ports = { ...internalOperations, storage: storageOperations };
    for (const [portName, operations] of Object.entries(ports)) {
      const port = plane[portName as keyof typeof ports] as Record<string, Operation>;
      for (const [name, { input }] of Object.entries<{ input: z.ZodType }>(operations)) {
        this.operations.set(`${portName}/${name}`, (body) => (port[name] as Operation)(parseInput(input, body)));
      }
    }
  }

  @Post(':port/:name')
  @HttpCode(200)
  async call(@Param('port') port: string, @Param('name') name: string, @Body() body: unknown): Promise<object> {
    const operation = this.operations.get(`${port}/${name}`);
    if (!operation) throw notFound('operation', `${port}/${name}`);
    return { result: await operation(body) };
  }
}
