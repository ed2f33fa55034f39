import {
  BadgeCheck,
  Building2,
  ChartColumn,
  Cpu,
  FlaskConical,
  KeyRound,
  LayoutDashboard,
  LogIn,
  MessageSquare,
  MonitorSmartphone,
  Plug,
  Scale,
  ScrollText,
  Send,
  Tags,
  UserCheck,
  Users,
  Wallet,
  Webhook,
  type LucideIcon,
} from 'lucide-react';
import type { ComponentType } from 'react';
import { ApprovalsPage } from '../approvals/approvals-page';
import { AuditPage } from '../audit/audit-page';
import { ClientsPage } from '../clients/clients-page';
import { OverviewPage } from '../overview/overview-page';
import { PlaygroundPage } from '../playground/playground-page';
import { IssuersPage } from '../resources/issuers-page';
import { KeysPage } from '../resources/keys-page';
import { MembersPage } from '../resources/members-page';
import { ProvidersPage } from '../resources/providers-page';
import { TenantsPage } from '../resources/tenants-page';
import { WebhooksPage } from '../resources/webhooks-page';
import { RulesPage } from '../rules/rules-page';
import type { Ability, Session } from '../session/session';
import { SignOnPage } from '../sign-on/sign-on-page';
import { SinksPage } from '../sinks/sinks-page';
import { SlackPage } from '../slack/slack-page';
import { SourcesPage } from '../sources/sources-page';
import { BudgetsPage } from '../spending/budgets-page';
import { PricesPage } from '../spending/prices-page';
import { UsagePage } from '../spending/usage-page';

export interface Section {
  group: 'Activity' | 'Tools' | 'Models' | 'Callers' | 'Integrations' | 'Administration';
  label: string;
  icon: LucideIcon;
  needs: Ability;
  page: ComponentType;
}

export const SECTIONS: Section[] = [
  { group: 'Activity', label: 'Overview', icon: LayoutDashboard, needs: 'read', page: OverviewPage },
  { group: 'Activity', label: 'Approvals', icon: UserCheck, needs: 'see approvals', page: ApprovalsPage },
  { group: 'Activity', label: 'Audit', icon: ScrollText, needs: 'read', page: AuditPage },
  { group: 'Activity', label: 'Playground', icon: FlaskConical, needs: 'configure', page: PlaygroundPage },
  { group: 'Tools', label: 'Sources', icon: Plug, needs: 'read', page: SourcesPage },
  { group: 'Tools', label: 'Rules', icon: Scale, needs: 'read', page: RulesPage },
  { group: 'Models', label: 'Providers', icon: Cpu, needs: 'read', page: ProvidersPage },
  { group: 'Models', label: 'Usage', icon: ChartColumn, needs: 'read', page: UsagePage },
  { group: 'Models', label: 'Budgets', icon: Wallet, needs: 'read', page: BudgetsPage },
  { group: 'Models', label: 'Prices', icon: Tags, needs: 'read', page: PricesPage },
  { group: 'Callers', label: 'Keys', icon: KeyRound, needs: 'read', page: KeysPage },
  { group: 'Callers', label: 'Issuers', icon: BadgeCheck, needs: 'read', page: IssuersPage },
  { group: 'Callers', label: 'Clients', icon: MonitorSmartphone, needs: 'read', page: ClientsPage },
  { group: 'Integrations', label: 'Webhooks', icon: Webhook, needs: 'read', page: WebhooksPage },
  { group: 'Integrations', label: 'Slack', icon: MessageSquare, needs: 'read', page: SlackPage },
  { group: 'Integrations', label: 'Sinks', icon: Send, needs: 'read', page: SinksPage },
  { group: 'Administration', label: 'Members', icon: Users, needs: 'administer', page: MembersPage },
  { group: 'Administration', label: 'Tenants', icon: Building2, needs: 'administer', page: TenantsPage },
  { group: 'Administration', label: 'Sign-in', icon: LogIn, needs: 'administer', page: SignOnPage },
];

export const sectionNamed = (name: string): Section => SECTIONS.find(({ label }) => label === name) as Section;

/** A section's address. Administration belongs to no tenant, so its sections are not under `home`. */
export const sectionPath = ({ group, label }: Section, home: string): string =>
  `${group === 'Administration' ? '' : home}/${label.toLowerCase()}`;

/** Whether a section is there at all. Of a deleted tenant, only the log is left. */
export function sectionExists({ group, label }: Section, { tenant, deleted }: Session): boolean {
  return group === 'Administration' || (tenant !== '' && (!deleted || label === 'Audit'));
}

export const sectionsOf = (session: Session): Section[] =>
  SECTIONS.filter((section) => session.may(section.needs) && sectionExists(section, session));
