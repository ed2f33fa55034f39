import { Global, Module } from '@nestjs/common';
import { ToolNamesModule } from '../../sources/tool-names/tool-names.module';
import { Rules } from './rules';
import { RulesController } from './rules.controller';

@Global()
@Module({ imports: [ToolNamesModule], controllers: [RulesController], providers: [Rules], exports: [Rules] })
export class RulesModule {}
