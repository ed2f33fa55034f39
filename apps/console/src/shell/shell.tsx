import {
  ActionIcon,
  AppShell,
  Burger,
  Button,
  Container,
  Group,
  Text,
  useComputedColorScheme,
  useMantineColorScheme,
} from '@mantine/core';
import { useDisclosure, useDidUpdate, useMediaQuery } from '@mantine/hooks';
import type { Member } from '@toolgate/contracts';
import { Moon, Sun } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { Outlet, ScrollRestoration, useLocation, useParams } from 'react-router';
import { LeaveGuard } from '../form/leave-guard';
import { NextStep } from '../overview/first-steps';
import { RestoreNotice } from '../restore/restore-notice';
import { useSignInStatus } from '../session/cookie-session';
import { lastTenant, rememberTenant } from '../session/last-tenant';
import { SessionContext, sessionIn } from '../session/session';
import { SessionEnded } from '../session/session-ended';
import { SignIn } from '../session/sign-in';
import { SignOutButton } from '../session/sign-out-button';
import { useCredential } from '../session/token';
import { useAccess, useDeletedTenants } from '../session/use-access';
import { Loaded } from '../ui/loaded';
import { AccessNotice } from './access-notice';
import { Brand } from './brand';
import { Navigation } from './navigation';

/** Signing in leaves the address as it is, so a link leads where it points. */
export function Shell(): ReactNode {
  const credential = useCredential();
  const byCookie = credential === 'cookie, if any';
  const { data, isFetched } = useSignInStatus(byCookie);
  if (byCookie && !isFetched) return null;
  return credential === 'token' || (byCookie && data?.signed_in) ? <SignedIn /> : <SignIn />;
}

function SignedIn(): ReactNode {
  const { member, tenants } = useAccess();
  if (member.data && tenants.data)
    return <Frame member={member.data} tenants={tenants.data.data.map(({ name }) => name)} />;
  return (
    <Container component="main" size="sm" p="xl">
      <Loaded query={member}>{() => <Loaded query={tenants}>{() => null}</Loaded>}</Loaded>
    </Container>
  );
}

function Frame({ member, tenants }: { member: Member; tenants: string[] }): ReactNode {
  const usual = [lastTenant(), 'default', tenants[0]].find((name) => name && tenants.includes(name));
  const granted = member.grants.find((grant) => grant.tenant !== '*')?.tenant;
  const { tenant: named } = useParams();
  const deleted = useDeletedTenants(!tenants.includes(named ?? usual ?? ''));
  const tenant = named ?? usual ?? granted ?? '';
  useEffect(() => {
    if (named) rememberTenant(named);
  }, [named]);

  const [menuOpen, menu] = useDisclosure();
  const wide = useMediaQuery('(min-width: 48em)', true, { getInitialValueInEffect: false });
  const main = useRef<HTMLElement>(null);
  const { pathname, key } = useLocation();
  useDidUpdate(menu.close, [key]);
  useDidUpdate(() => {
    if (!menuOpen) main.current?.focus({ preventScroll: true });
  }, [pathname, menuOpen]);

  const { setColorScheme } = useMantineColorScheme({ keepTransitions: true });
  const other = useComputedColorScheme() === 'dark' ? 'light' : 'dark';

  return (
    <SessionContext value={sessionIn(tenant, member, deleted.includes(tenant))}>
      <AppShell
        header={{ height: 52 }}
        navbar={{ width: 224, breakpoint: 'sm', collapsed: { mobile: !menuOpen } }}
        padding={{ base: 'sm', sm: 'lg' }}
      >
        <AppShell.Header>
          <Button className="skip" onClick={() => main.current?.focus()}>
            Skip to the page
          </Button>
          <Group h="100%" px="md" gap="xs" wrap="nowrap">
            <Burger
              opened={menuOpen}
              onClick={menu.toggle}
              hiddenFrom="sm"
              size="sm"
              aria-label="Menu"
              aria-expanded={menuOpen}
            />
            <Brand />
            <Text ml="auto" c="dimmed" truncate>
              {member.name}
            </Text>
            <ActionIcon
              variant="default"
              size="lg"
              aria-label={`Switch to ${other}`}
              title={`Switch to ${other}`}
              onClick={() => setColorScheme(other)}
            >
              {other === 'dark' ? <Moon size={16} /> : <Sun size={16} />}
            </ActionIcon>
            <SignOutButton />
          </Group>
        </AppShell.Header>
        <AppShell.Navbar p="sm" inert={!wide && !menuOpen} style={{ overflowY: 'auto' }}>
          <Navigation tenants={tenants} />
        </AppShell.Navbar>
        <AppShell.Main ref={main} inert={!wide && menuOpen} tabIndex={-1} style={{ outline: 'none' }}>
          <AccessNotice />
          <RestoreNotice />
          <Outlet key={tenant} />
          <NextStep />
        </AppShell.Main>
      </AppShell>
      <LeaveGuard />
      <SessionEnded />
      <ScrollRestoration />
    </SessionContext>
  );
}
