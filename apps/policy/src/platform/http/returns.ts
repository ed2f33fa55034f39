import { applyDecorators, Header, HttpCode } from '@nestjs/common';
import { ApiOperation, ApiResponse } from '@nestjs/swagger';
import { errorBodySchema } from '@toolgate/contracts';
import type { z } from 'zod';

/** Sets a route's status, and describes it in the OpenAPI document. A null schema means no body. */
export function Returns(schema: z.ZodType | null, summary: string, status = schema ? 200 : 204): MethodDecorator {
  return applyDecorators(
    HttpCode(status),
    ApiOperation({ summary }),
    ApiResponse({ status, description: 'Success', ...(schema && { standardSchema: schema }) }),
    ApiResponse({ status: 'default', description: 'An error', standardSchema: errorBodySchema }),
  );
}

/** For a route that returns JSON as text, which keeps every digit of a large number. */
export const JsonText = (): MethodDecorator => Header('content-type', 'application/json; charset=utf-8');
