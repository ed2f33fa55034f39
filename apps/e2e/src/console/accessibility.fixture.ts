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

/** The ways of painting text that have been checked. Colours are most of axe's work, and most screens add no way. */
const paints = new Set<string>();

/** What axe finds in either theme, of any impact. `menus`: whether to include the header and the navigation. */
export async function axeFindings(page: Page, menus = false): Promise<string[]> {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(`${axe.source};0`);
  const { findings, added } = await topOf(page, 'body').evaluate(runAxe, { menus, known: [...paints] });
  for (const paint of added) paints.add(paint);
  return findings;
}

/** Runs in the page. */
async function runAxe(scope: Element, { menus, known }: { menus: boolean; known: string[] }) {
  const COLOUR_RULES = ['color-contrast', 'link-in-text-block'];
  const findings: string[] = [];
  const run = async (context: object, options: object) => {
    const { violations } = await (window as any).axe.run(context, {
      preload: false,
      resultTypes: ['violations'],
      ...options,
    });
    const theme = document.documentElement.dataset.mantineColorScheme;
    for (const { id, nodes } of violations) {
      findings.push(...nodes.map((node: any) => `${theme}, ${id}: ${node.html} ${node.failureSummary}`));
    }
  };
  const show = (theme: string) => {
    document.documentElement.dataset.mantineColorScheme = theme;
    for (const each of document.getAnimations()) if (each instanceof CSSTransition) each.finish();
  };
  /** The classes, inline colours and computed colours of an element and of each background behind it. */
  const paintOf = (element: Element) => {
    const layers = [];
    for (let each: Element | null = element; each; each = each.parentElement) {
      const { color, backgroundColor, opacity, fontSize, textDecorationLine } = getComputedStyle(each);
      if (each !== element && backgroundColor === 'rgba(0, 0, 0, 0)' && opacity === '1') continue;
      const inline = each.getAttribute('style')?.match(/[\w-]*(color|bg|background)[^;]*/g);
      layers.push([each.className, inline, color, backgroundColor, opacity, fontSize, textDecorationLine]);
    }
    return layers.join();
  };

  show('light');
  const exclude = menus ? [] : ['#root header', '#root nav'];
  await run(scope === document.body ? { exclude } : scope, {
    rules: Object.fromEntries(COLOUR_RULES.map((id) => [id, { enabled: false }])),
  });

  const added = new Map<string, Element>();
  for (const each of scope.querySelectorAll('*')) {
    const hasText =
      each.matches('input, select, textarea') || [...each.childNodes].some((node) => node.nodeValue?.trim());
    const isShown = hasText && each.checkVisibility() && !exclude.some((part) => each.closest(part));
    if (isShown && !known.includes(paintOf(each))) added.set(paintOf(each), each);
  }
  for (const theme of added.size > 0 ? ['dark', 'light'] : []) {
    show(theme);
    await run({ include: [...added.values()] }, { runOnly: COLOUR_RULES });
  }
  return { findings, added: [...added.keys()] };
}

/** Presses Tab through the page or dialog. Finds controls that it misses or does not mark, and what only a pointer can use. */
export async function keyboardFindings(page: Page, fallback = 'main'): Promise<string[]> {
  const walk = await topOf(page, fallback).evaluateHandle((scope, selector) => {
    // Arrow keys move among tabs, menu items and radio buttons.
    const byOtherKeys = '[role=tab][aria-selected=false], [role=menuitem], [type=radio]:not(:checked)';
    const shown = [...scope.querySelectorAll('*')].filter((each) => each.checkVisibility({ visibilityProperty: true }));
    const controls = shown.filter((each) => each.matches(selector) && !each.matches(`:disabled, ${byOtherKeys}`));
    const pointerOnly = shown.filter(
      (each) =>
        getComputedStyle(each).cursor === 'pointer' &&
        !each.closest(`${selector}, label`) &&
        !each.querySelector(`${selector}, label`),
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
    Object.assign(scope as HTMLElement, { tabIndex: -1 }).focus();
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

/** Runs `work` on a phone's screen. */
export async function onPhone<T>(page: Page, work: () => Promise<T>): Promise<T> {
  const viewport = page.viewportSize()!;
  await page.setViewportSize(PHONE);
  const result = await work();
  await page.setViewportSize(viewport);
  return result;
}

/** Whether the page or dialog scrolls sideways. With CONSOLE_SCREENSHOTS, it saves a picture in that folder. */
export async function widthFindings(page: Page, name: string): Promise<string[]> {
  const { width } = page.viewportSize()!;
  const excess = await topOf(page, 'html').evaluate((scope) => {
    for (const each of document.getAnimations()) if (each instanceof CSSTransition) each.finish();
    return scope.scrollWidth - scope.clientWidth;
  });
  const folder = process.env.CONSOLE_SCREENSHOTS;
  if (folder) {
    const path = join(folder, `${name.replace(/\W+/g, '-')}-${width}.png`);
    await page.screenshot({ path, animations: 'disabled', fullPage: (await page.locator(OVERLAY).count()) === 0 });
  }
  return excess > 0 ? [`${excess} px wider than a screen of ${width}`] : [];
}
