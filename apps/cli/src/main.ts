#!/usr/bin/env node
// A bundle's chunks may run NestJS's decorators before its own import of this.
import 'reflect-metadata';
import { CommandError } from './command-error';
import { createProgram } from './program';

try {
  await createProgram().parseAsync();
} catch (error) {
  const plain = error instanceof Error && process.env.TOOLGATE_LOG_LEVEL !== 'debug';
  console.error('toolgate:', plain ? error.message : error);
  process.exit(error instanceof CommandError ? error.exitCode : 1);
}
