import { Module, type DynamicModule } from '@nestjs/common';
import { EngineModule } from '../apis/shared/engine.module';
import { HttpModule } from '../http/http.module';
import { PlatformModule, type Platform } from '../platform/platform.module';
import { PolicyLinkModule } from '../policy-link/policy-link.module';
import { ApisModule } from './apis.module';
import { CatalogReporter } from './catalog-reporter';
import { Lifecycle } from './lifecycle';
import { MetricsController } from './metrics.controller';
import { StatusController } from './status.controller';

@Module({
  imports: [PolicyLinkModule, HttpModule, EngineModule, ApisModule],
  controllers: [MetricsController, StatusController],
  providers: [CatalogReporter, Lifecycle],
})
export class GatewayModule {
  static of(platform: Platform): DynamicModule {
    return { module: GatewayModule, imports: [PlatformModule.of(platform)] };
  }
}
