import { Body, Controller, HttpCode, Inject, Param, Post } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import { internalOperations, parseInput, storageOperations, type ErrorBody } from '@toolgate/contracts';
import { LOGGER } from '@toolgate/server';
import type { Logger } from '@toolgate/telemetry';
import { z } from 'zod';
import { AllowGateway } from '../platform/access/access';
import { notFound } from '../platform/http/not-found';
import { publicError } from '../platform/http/public-error';
import { LocalPlane, type Operation } from './local-plane';

const inputsSchema = z.array(z.unknown());

@Controller('internal/v1')
@AllowGateway()
@ApiExcludeController()
export class InternalController {
  private readonly operations = new Map<string, Operation>();

  constructor(
    plane: LocalPlane,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {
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
    return { result: await this.operation(port, name)(body) };
  }

  /** Runs the operation on each of a list of inputs, all at once. */
  @Post(':port/:name/each')
  @HttpCode(200)
  async callEach(@Param('port') port: string, @Param('name') name: string, @Body() body: unknown): Promise<object> {
    const operation = this.operation(port, name);
    const outcomes = await Promise.allSettled(parseInput(inputsSchema, body).map(async (input) => operation(input)));
    return { result: outcomes.map((each) => ('value' in each ? { result: each.value } : this.failure(each.reason))) };
  }

  private operation(port: string, name: string): Operation {
    const operation = this.operations.get(`${port}/${name}`);
    if (!operation) throw notFound('operation', `${port}/${name}`);
    return operation;
  }

  /** An outage fails the whole request, so that the gateway turns to another replica. */
  private failure(reason: unknown): ErrorBody {
    const err = publicError(reason);
    if (err.status === 503) throw err;
    if (err.status >= 500) this.logger.error({ err }, 'operation failed');
    return { error: { code: err.code, message: err.message, param: err.param } };
  }
}
