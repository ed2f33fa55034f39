import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describeWithPrograms } from '@toolgate/testing';
import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import type { Toolgate } from '../harness';
import { axeFindings, settle, widthFindings } from './accessibility.fixture';

/** The headless shell has no windows or toolbars to draw, so it takes far less CPU. */
const executablePath = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome']
  .flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)))
  .find(existsSync);

/** No name resolves, so the browser reaches nothing but loopback. */
const FLAGS = ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
/** No page lives long enough to gain from V8's optimising compilers. */
const JS_FLAGS = '--js-flags=--no-maglev --no-turbofan --single-threaded-gc';
const TIMEOUT_MS = 30_000;

export interface Visit {
  page: Page;
  /** Follows a link of the menu. */
  go(section: string): Promise<void>;
  press(button: string): Promise<void>;
  fill(label: string, value: string): Promise<void>;
  /** Waits until the text is on show. */
  sees(text: string | RegExp): Promise<void>;
  /** Runs steps that provoke this HTTP status, which the browser would count as an error. */
  refused(status: number, steps: () => Promise<unknown>): Promise<void>;
  /** Fails on a finding of axe, or a page that is too wide. It is for states that the sweep of every screen cannot reach. */
  inspect(name: string): Promise<void>;
}

export interface Rig {
  toolgate: Toolgate;
  /** Opens a path of the console in a new profile, and signs in. An error in the browser's console fails the test. */
  visit(path: string, token: string | null, options?: BrowserContextOptions): Promise<Visit>;
  /** Closes every page, as happens after each test. Call it before a clean-up that an open page would notice. */
  leave(this: void): Promise<void>;
}

/** A suite with one Chromium. */
export function describeInBrowser(name: string, toolgate: Toolgate, suite: (rig: Rig) => void): void {
  describeWithPrograms(name, executablePath ? [] : ['chromium-headless-shell'], () => {
    const rig = { toolgate } as Rig;
    const errors: string[] = [];
    let browser: Browser | undefined;
    beforeAll(async () => {
      browser = await chromium.launch({ executablePath, args: [...FLAGS, JS_FLAGS] });
    }, 120_000);
    rig.leave = async () => {
      const found = errors.splice(0);
      await Promise.all(browser?.contexts().map((context) => context.close()) ?? []);
      expect(found).toEqual([]);
    };
    afterEach(rig.leave);
    afterAll(() => browser?.close());

    rig.visit = async (path, token, options) => {
      const viewport = { width: 1280, height: 800 };
      const context = await browser!.newContext({ viewport, locale: 'en-US', reducedMotion: 'reduce', ...options });
      context.setDefaultTimeout(TIMEOUT_MS);
      const visit = visitOn(await context.newPage(), errors);
      await visit.page.goto(new URL(path, toolgate.admin.url).href);
      if (token !== null) {
        await visit.fill('Member token', token);
        await visit.page.keyboard.press('Enter');
        await visit.page.getByRole('button', { name: 'Sign out' }).waitFor();
      }
      return visit;
    };
    suite(rig);
  });
}

function visitOn(page: Page, errors: string[]): Visit {
  const expected = new Set<number>();
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => {
    const text = message.text();
    if (message.type() === 'error' && !expected.has(Number(/status of (\d+) /.exec(text)?.[1])))
      errors.push(`${text} ${message.location().url}`);
  });
  return {
    page,
    async go(section) {
      await page.getByRole('navigation').getByRole('link', { name: section }).click();
      await page.getByRole('heading', { level: 1, name: section }).waitFor();
    },
    press: (name) => page.getByRole('button', { name, exact: true }).click(),
    // A required field's label ends in an asterisk.
    fill: (label, value) =>
      page
        .getByLabel(new RegExp(`^${label}( \\*)?$`))
        .and(page.locator('input, textarea'))
        .last()
        .fill(value),
    sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    async refused(status, steps) {
      expected.add(status);
      await steps();
      // These also come from the page's polls, of which several may be on their way.
      if (![401, 403, 404].includes(status)) expected.delete(status);
    },
    async inspect(name) {
      await settle(page);
      expect([...(await axeFindings(page)), ...(await widthFindings(page, name))]).toEqual([]);
    },
  };
}
