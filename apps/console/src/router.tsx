import { Button, Container } from '@mantine/core';
import type { ComponentType, ReactNode } from 'react';
import { createBrowserRouter, Link, Navigate, type RouteObject } from 'react-router';
import { PATH_PREFIX } from './api/path-prefix';
import { ApprovalPage } from './approvals/approvals-page';
import { RunPage } from './audit/run-page';
import { useSession } from './session/session';
import { useInheritedPage } from './session/use-inherited-page';
import { sectionExists, sectionNamed, sectionPath, SECTIONS, sectionsOf, type Section } from './shell/sections';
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

/** A page of a section: its own, or one at a path below it. */
function routeIn(section: Section, below = '', View: ComponentType = section.page): RouteObject {
  const Component = (): ReactNode => {
    const session = useSession();
    const inherited = useInheritedPage();
    if (!session.may(section.needs)) return inherited ? <Navigate to="/" replace /> : <Forbidden />;
    if (sectionExists(section, session)) return <View />;
    return <DeadEnd title={section.label} advice="This was deleted with its tenant." />;
  };
  return { path: sectionPath(section, TENANT) + below, Component };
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
        ...SECTIONS.map((section) => routeIn(section)),
        routeIn(sectionNamed('Sources'), '/:label', SourcePage),
        routeIn(sectionNamed('Approvals'), '/:id', ApprovalPage),
        routeIn(sectionNamed('Audit'), '/runs/:id', RunPage),
        {
          path: '*',
          element: <DeadEnd title="No such page" advice="Check the address, or pick a page in the menu." />,
        },
      ],
    },
  ],
  { basename: `${PATH_PREFIX}/console` },
);
