import { invalidField, SECRET_MASK, ToolgateError, type ConfigDocument, type TenantInput } from '@toolgate/contracts';
import { checkRule, redactPatternProblem } from '@toolgate/decision';
import { Egress, egressEntryProblem, EgressError, outboundHeaderProblem } from '@toolgate/egress';
import type { Change } from './describe-changes';
import { mapValues } from './map-values';

/**
 * What applying would create. The policy app can judge a document only within a tenant, and a tenant's name cannot be
 * taken back, so the usual faults are looked for here first.
 */
export async function planNewTenant(name: string, settings: TenantInput, document: ConfigDocument): Promise<Change[]> {
  const { providers = {}, sources = {}, rules = [], webhooks = {} } = document;
  requireSound(settings, document);
  await requireAllowed(settings.egress, [
    ...Object.entries(providers).map(([at, { base_url }]) => ({ field: `providers.${at}.base_url`, url: base_url })),
    ...Object.entries(sources).map(([at, { url }]) => ({ field: `sources.${at}.url`, url })),
    ...Object.entries(webhooks).map(([at, { url }]) => ({ field: `webhooks.${at}.url`, url })),
  ]);

  const creation = { action: 'create', before: null } as const;
  return [
    { ...creation, kind: 'tenant', name, after: settings },
    // These are only named: their fields hold secrets, which the policy app masks.
    ...Object.entries({ provider: providers, source: sources, webhook: webhooks }).flatMap(([kind, entries]) =>
      Object.keys(entries).map((entry) => ({ ...creation, kind, name: entry, after: null })),
    ),
    ...(rules.length > 0 ? [{ ...creation, kind: 'rules', name: 'rules', after: { rules } }] : []),
  ];
}

function requireSound(settings: TenantInput, { rules = [], ...sections }: ConfigDocument): void {
  for (const list of ['egress', 'inline_egress'] as const) {
    settings[list].forEach((entry, index) => refuse(`create_with.${list}[${index}]`, egressEntryProblem(entry)));
  }
  for (const [index, { name, when }] of rules.entries()) {
    refuse(`rules[${index}].name`, rules.findIndex((rule) => rule.name === name) < index && 'another rule has it');
    const problem = when === null ? null : checkRule(when);
    refuse(`rules[${index}].when`, problem && `${problem.message} (at position ${problem.position})`);
  }
  for (const [label, { url, command, headers, redact }] of Object.entries(sections.sources ?? {})) {
    const at = `sources.${label}`;
    refuse(`${at}.url`, (url === null) === (command === null) && "give either it or 'command'");
    for (const header of Object.entries(headers ?? {}))
      refuse(`${at}.headers.${header[0]}`, outboundHeaderProblem(...header));
    redact.forEach((pattern, index) => refuse(`${at}.redact[${index}]`, redactPatternProblem(pattern)));
  }
  for (const [name, { secret }] of Object.entries(sections.webhooks ?? {})) {
    refuse(`webhooks.${name}.secret`, secret === undefined && 'is required for a new webhook');
  }
  mapValues(sections, (value, field) => {
    const isMasked = typeof value === 'string' && /^\*{3}$|^https?:\/\/(\*{3}@|\S*\?\*{3}$)/.test(value);
    refuse(field, isMasked && `${SECRET_MASK} keeps a stored secret, and a new tenant has none`);
    return value;
  });
}

function refuse(field: string, problem: string | null | false): void {
  if (problem) throw invalidField(field, problem);
}

async function requireAllowed(entries: string[], addresses: { field: string; url?: string | null }[]): Promise<void> {
  const egress = new Egress();
  try {
    for (const { field, url } of addresses) {
      if (!url) continue;
      await egress.check({ entries, setting: 'egress' }, url).catch((error: unknown) => {
        if (!(error instanceof EgressError) || error.kind !== 'denied') return;
        const message = `${error.message} A new tenant takes its egress from create_with.`;
        throw new ToolgateError('egress_denied', message, { param: field });
      });
    }
  } finally {
    await egress.close();
  }
}
