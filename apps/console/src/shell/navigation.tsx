import { NativeSelect, NavLink, Stack, Text, VisuallyHidden } from '@mantine/core';
import { Building2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { NavLink as RouterLink, useLocation, useNavigate } from 'react-router';
import { useWaitingCount } from '../approvals/use-open-approvals';
import { sessionIn, useSession } from '../session/session';
import { Tag } from '../ui/tag';
import { sectionPath, sectionsOf } from './sections';

export function Navigation({ tenants }: { tenants: string[] }): ReactNode {
  const session = useSession();
  const { tenant, member, home } = session;
  const { pathname } = useLocation();
  const navigate = useNavigate();
  const sections = sectionsOf(session);

  /** Stays in the same section, if the member may see it there. */
  const switchTo = (name: string): void => {
    const there = sessionIn(name, member);
    const same = sectionsOf(there).find((section) => pathname.startsWith(`${home}${sectionPath(section, '')}`));
    void navigate(same ? sectionPath(same, there.home) : there.home);
  };

  return (
    <Stack className="navigation" gap="clamp(6px, 6vh - 42px, 16px)">
      {tenant !== '' && (
        <NativeSelect
          aria-label="Tenant"
          title="Tenant"
          size="xs"
          leftSection={<Building2 size={14} />}
          data={[...new Set([...tenants, tenant])]}
          value={tenant}
          onChange={(event) => switchTo(event.target.value)}
        />
      )}
      {[...new Set(sections.map(({ group }) => group))].map((group) => (
        <div key={group}>
          <Text fz={11} lh="17px" c="dimmed" fw={600} tt="uppercase" lts={0.5} px="sm">
            {group}
          </Text>
          {sections
            .filter((section) => section.group === group)
            .map((section) => (
              <NavLink
                key={section.label}
                component={RouterLink}
                to={sectionPath(section, home)}
                label={section.label}
                noWrap
                leftSection={<section.icon size={16} />}
                rightSection={section.label === 'Approvals' && tenants.includes(tenant) ? <Waiting /> : undefined}
              />
            ))}
        </div>
      ))}
    </Stack>
  );
}

function Waiting(): ReactNode {
  const count = useWaitingCount();
  if (!count) return null;
  return (
    <Tag tone="wait">
      {count.toLocaleString()}
      <VisuallyHidden> waiting</VisuallyHidden>
    </Tag>
  );
}
