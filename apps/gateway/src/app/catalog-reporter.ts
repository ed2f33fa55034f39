import { Inject, Injectable } from '@nestjs/common';
import type { Logger } from '@toolgate/telemetry';
import { reportCommand, type ToolRuntime } from '@toolgate/tool-call';
import { TOOL_RUNTIME } from '../apis/shared/engine.module';
import { HOST, LOGGER, type Host } from '../platform/tokens';
import { POLICY_LINK, type PolicyLink } from '../policy-link/policy-link';

/** Lists a stdio source's tools when the policy app asks, since only a gateway may run the source's command. */
@Injectable()
export class CatalogReporter {
  /** Stops listening for those requests. */
  readonly close: () => void;

  constructor(
    @Inject(HOST) { commands }: Host,
    @Inject(LOGGER) logger: Logger,
    @Inject(POLICY_LINK) { ports }: PolicyLink,
    @Inject(TOOL_RUNTIME) tools: ToolRuntime,
  ) {
    this.close = ports.notices.subscribe((notice) => {
      if (notice.type !== 'catalog_wanted' || !commands?.allows(notice.command, notice.tenant)) return;
      reportCommand(tools, notice.tenant, notice.label, notice.command).catch((err: unknown) =>
        logger.warn({ err, tenant: notice.tenant, source: notice.label }, 'A catalog could not be reported'),
      );
    });
  }
}
