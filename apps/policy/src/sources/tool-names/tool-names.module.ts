import { Global, Module } from '@nestjs/common';
import { ToolNames } from './tool-names';

@Global()
@Module({ providers: [ToolNames], exports: [ToolNames] })
export class ToolNamesModule {}
