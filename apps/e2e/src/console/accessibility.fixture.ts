import { join } from 'node:path';
import axe from 'axe-core';
import type { Page } from 'playwright-core';

export const OVERLAY = '[role=dialog], [role=menu]';
const CONTROLS = 'a[href], button, input, select, textarea, summary, [tabindex="0"]';
const PHONE = { width: 360, height: 740 };

/** Waits until the page has drawn what it was told, and nothing on it is loading. */
export async function settle(page: Page): Promise<void> {
  await page.waitForFunction(async () => {
    for (let frames = 0; frames < 3; frames++) await new Promise(requestAnimationFrame);
    return true;
  });
  await page.waitForFunction(() => !document.querySelector('[aria-busy=true], [data-loading]'));
}

/** The dialog or menu on top, or else `fallback`. */
export const topOf = (page: Page, fallback: string) =>
  page
    .locator(fallback)
    .or(page.locator(OVERLAY).filter({ visible: true }))
    .last();

/** What axe finds in either theme, of any impact. `menus`: whether to include the header and the navigation. */
export async function axeFindings(page: Page, menus = false): Promise<string[]> {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(`${axe.source};0`);
  return topOf(page, 'body').evaluate(async (scope, menus) => {
    const { axe } = window as any;
    const root = document.documentElement;
    const context = scope === document.body ? { exclude: menus ? [] : ['#root header', '#root nav'] } : scope;
    const findings: string[] = [];
    for (const theme of ['dark', 'light']) {
      root.dataset.mantineColorScheme = theme;
      for (const each of document.getAnimations()) if (each instanceof CSSTransition) each.finish();
      // Only colours differ between the two.
      const only = theme === 'dark' && { runOnly: ['color-contrast', 'link-in-text-block'] };
      const { violations } = await axe.run(context, { preload: false, resultTypes: ['violations'], ...only });
      for (const { id, nodes } of violations) {
        findings.push(...nodes.map((node: any) => `${theme}, ${id}: ${node.html} ${node.failureSummary}`));
      }
    }
    return findings;
  }, menus);
}

/** Presses Tab through the page or dialog. Finds controls that it misses or does not mark, and what only a pointer can use. */
export async function keyboardFindings(page: Page, fallback = 'main'): Promise<string[]> {
  const walk = await topOf(page, fallback).evaluateHandle((scope, selector) => {
    // Arrow keys move among tabs, menu items and radio buttons. Backspace removes a list's entry.
    const byOtherKeys =
      '[role=tab][aria-selected=false], [role=menuitem], [type=radio]:not(:checked), [aria-hidden=true]';
    const shown = [...scope.querySelectorAll('*')].filter((each) => each.checkVisibility({ visibilityProperty: true }));
    const controls = shown.filter((each) => each.matches(selector) && !each.matches(`:disabled, ${byOtherKeys}`));
    const pointerOnly = shown.filter(
      (each) =>
        getComputedStyle(each).cursor === 'pointer' &&
        !each.closest(`${selector}, label`) &&
        !each.querySelector(selector),
    );
    const look = (control: Element) => {
      for (const each of document.getAnimations()) if (each instanceof CSSTransition) each.finish();
      const frame = control.closest('.mantine-Input-input') ?? control;
      const styles = [frame, control.nextElementSibling ?? control].map((each) => getComputedStyle(each));
      return styles.map(({ outlineStyle, borderColor }) => outlineStyle + borderColor).join();
    };
    (document.activeElement as HTMLElement).blur();
    const unfocused = new Map(controls.map((each) => [each, look(each)]));
    const walk = {
      missed: new Set(controls),
      unmarked: new Set<Element>(),
      pointerOnly,
      left: false,
      end: new AbortController(),
    };
    const note = () => {
      const focused = document.activeElement!;
      walk.left ||= !scope.contains(focused);
      if (walk.missed.delete(focused) && look(focused) === unfocused.get(focused)) walk.unmarked.add(focused);
    };
    addEventListener('keyup', note, { signal: walk.end.signal });
    (scope as HTMLElement).focus();
    return walk;
  }, CONTROLS);

  // A date's parts take a press each.
  for (let left = Infinity, spare = 10; left > 0 && spare > 0;) {
    const missed = await walk.evaluate(({ missed, left }) => (left ? 0 : missed.size));
    [left, spare] = [missed, missed < left ? 10 : spare - 1];
    for (let presses = 0; presses < missed; presses++) await page.keyboard.press('Tab');
  }
  return walk.evaluate(({ missed, unmarked, pointerOnly, end }) => {
    end.abort();
    const kinds = { 'Tab misses': missed, 'no mark of focus on': unmarked, 'only a pointer can use': pointerOnly };
    return Object.entries(kinds).flatMap(([kind, all]) =>
      [...all].map((each) => `${kind} ${each.outerHTML.slice(0, 200)}`),
    );
  });
}

/** Whether anything makes a phone scroll sideways. With CONSOLE_SCREENSHOTS, it saves pictures in that folder. */
export async function phoneFindings(page: Page, name: string): Promise<string[]> {
  const folder = process.env.CONSOLE_SCREENSHOTS;
  const picture = async (size: string) => {
    const path = join(folder ?? '', `${name.replace(/\W+/g, '-')}-${size}.png`);
    if (folder)
      await page.screenshot({ path, animations: 'disabled', fullPage: !(await page.locator(OVERLAY).count()) });
  };
  const viewport = page.viewportSize()!;
  await picture('desktop');
  await page.setViewportSize(PHONE);
  const excess = await topOf(page, 'html').evaluate((scope) => {
    for (const each of document.getAnimations()) if (each instanceof CSSTransition) each.finish();
    return scope.scrollWidth - scope.clientWidth;
  });
  await picture('phone');
  await page.setViewportSize(viewport);
  return excess > 0 ? [`${excess} px too wide for a phone`] : [];
}
