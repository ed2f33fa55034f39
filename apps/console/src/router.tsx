import { Button, Container } from '@mantine/core';
import type { ComponentType, ReactNode } from 'react';
import { createBrowserRouter, Link, Navigate, type RouteObject } from 'react-router';
import { ApprovalPage } from './approvals/approvals-page';
import { RunPage } from './audit/run-page';
import { useSession, type Ability } from './session/session';
import { sectionPath, SECTIONS, sectionsOf } from './shell/sections';
import { Shell } from './shell/shell';
import { SourcePage } from './sources/source-page';
import { Empty, Page } from './ui/page';

const TENANT = '/t/:tenant';

function DeadEnd({ title, advice }: { title: string; advice: string }): ReactNode {
  const back = (
    <Button component={Link} to="/" reloadDocument>
      Go to the start
    </Button>
  );
  return (
    <Page title={title}>
      <Empty title="There is nothing to show" intro={advice} actions={back} />
    </Page>
  );
}

function Forbidden(): ReactNode {
  return <DeadEnd title="No access" advice="Your roles do not cover this page. An admin can give you one that does." />;
}

function Start(): ReactNode {
  const session = useSession();
  const [first] = sectionsOf(session).filter(({ label }) => label !== 'Members');
  return first ? <Navigate to={sectionPath(first, session.home)} replace /> : <Forbidden />;
}

function guarded(path: string, needs: Ability, View: ComponentType): RouteObject {
  return { path, Component: () => (useSession().may(needs) ? <View /> : <Forbidden />) };
}

export const router = createBrowserRouter(
  [
    {
      Component: Shell,
      errorElement: (
        <Container component="main" p="xl">
          <DeadEnd title="The console failed" advice="Reload the page. The browser's own console has the cause." />
        </Container>
      ),
      children: [
        { index: true, Component: Start },
        { path: TENANT, Component: Start },
        ...SECTIONS.map((section) => guarded(sectionPath(section, TENANT), section.needs, section.page)),
        guarded(`${TENANT}/sources/:label`, 'read', SourcePage),
        guarded(`${TENANT}/approvals/:id`, 'see approvals', ApprovalPage),
        guarded(`${TENANT}/audit/runs/:id`, 'read', RunPage),
        {
          path: '*',
          element: <DeadEnd title="No such page" advice="Check the address, or pick a page in the menu." />,
        },
      ],
    },
  ],
  { basename: '/console' },
);
