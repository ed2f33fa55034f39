import type { Locator, Page } from 'playwright-core';
import { axeFindings, keyboardFindings, onPhone, OVERLAY, settle, topOf, widthFindings } from './accessibility.fixture';

/**
 * Goes through screens by keyboard alone, and checks each that it comes to: pages, their tabs and folded parts, and
 * whatever their buttons open. A page is checked on a desktop, and its buttons are pressed on a phone.
 */
export class Sweep {
  readonly findings: string[] = [];
  /** The name of every screen that it came to. */
  readonly names: string[] = [];
  /** The addresses that those screens link to. */
  readonly links = new Set<string>();
  private readonly shapes = new Set<string>();
  private readonly overlay: Locator;

  constructor(private readonly page: Page) {
    this.overlay = page.locator(OVERLAY).filter({ visible: true });
  }

  /** Presses Enter on a link or tab. A draft that an earlier press began is given up. */
  async follow(control: Locator): Promise<void> {
    const arrived = control.and(this.page.locator('[aria-current=page], [aria-selected=true]'));
    const leave = this.overlay.locator('button:has(:text-is("Leave"))');
    // The menu is inert on a phone, and stays so for a moment after the screen has been widened.
    await control.and(this.page.locator(':not([inert] *)')).press('Enter');
    await arrived.or(leave).waitFor();
    if ((await leave.count()) > 0) {
      await this.check('Leaving a draft');
      await leave.press('Enter');
      await arrived.waitFor();
    }
    await settle(this.page);
  }

  /** Goes to an address without loading the console anew, which costs more than all checks of a screen. */
  async open(link: string): Promise<void> {
    const lost = this.page.locator('h1:text-is("No such page")');
    const go = (to: string) =>
      this.page.evaluate((to) => (history.pushState(null, '', to), dispatchEvent(new Event('popstate'))), to);
    await go('/console/nowhere');
    await lost.waitFor();
    await this.check('No such page');
    await go(link);
    await lost.waitFor({ state: 'detached' });
    await settle(this.page);
  }

  /** The page on show, and each of its tabs. */
  async explore(name: string): Promise<void> {
    if ((await this.overlay.count()) > 0) return this.check(name);
    const tabs = await this.page.locator('[role=tab]').allInnerTexts();
    for (const [index, tab] of (tabs.length > 0 ? tabs : ['']).entries()) {
      if (index > 0) await this.follow(this.page.locator('[role=tab]').nth(index));
      const screen = tab ? `${name} > ${tab}` : name;
      await this.check(screen);
      await onPhone(this.page, async () => {
        this.note(screen, await widthFindings(this.page, screen));
        await this.pressButtons(screen, index > 0 ? '[role=tabpanel]' : 'main');
      });
    }
  }

  /** Checks what is on top, unless a screen with the very same markup has been checked. */
  async check(name: string): Promise<void> {
    this.names.push(name);
    const scope = topOf(this.page, 'main');
    if (await scope.evaluate(unfold)) await settle(this.page);
    const { shape, links } = await scope.evaluate(describe);
    for (const link of links) this.links.add(link);
    if (this.shapes.has(shape)) return;
    this.shapes.add(shape);
    this.note(name, await axeFindings(this.page));
    this.note(name, await widthFindings(this.page, name));
    this.note(name, await keyboardFindings(this.page));
  }

  note(name: string, findings: string[]): void {
    this.findings.push(...findings.map((finding) => `${name}: ${finding}`));
  }

  /** One of each text. A field outside any form is filled first, since a button may wait for it. */
  private async pressButtons(screen: string, within: string): Promise<void> {
    for (const field of await this.page.locator(`${within} input:not([type], form *, fieldset *)`).all())
      await field.fill('ada');
    const buttons = this.page.locator(`${within} button:enabled:not([role=tab])`).filter({ visible: true });
    for (const text of new Set(await buttons.allInnerTexts())) {
      const button = buttons.filter({ hasText: new RegExp(`^${text.replace(/\W/g, '\\$&')}$`) }).first();
      if (!text || (await button.count()) === 0) continue;
      await this.press(button);
      const items = await this.overlay.getByRole('menuitem').allInnerTexts();
      await this.checkAndClose(`${screen} > ${text}`, button);
      for (const item of items) {
        await this.press(button);
        await this.press(this.overlay.getByRole('menuitem', { name: item, exact: true }));
        await this.page.getByRole('menu').waitFor({ state: 'detached' });
        await this.checkAndClose(`${screen} > ${item}`, button);
      }
    }
  }

  /** Whatever `opener` opened must take the focus, close on Escape, and give the focus back. */
  private async checkAndClose(name: string, opener: Locator): Promise<void> {
    if ((await this.overlay.count()) === 0) return;
    await this.overlay.and(this.page.locator(':focus-within')).waitFor();
    await this.check(name);
    // The first Escape may close only a list of suggestions.
    if ((await this.overlay.locator('[data-expanded]:focus').count()) > 0) await this.page.keyboard.press('Escape');
    await this.page.keyboard.press('Escape');
    await this.overlay.waitFor({ state: 'detached' });
    await opener.and(this.page.locator(':focus')).waitFor();
  }

  private async press(control: Locator): Promise<void> {
    await control.press('Enter');
    await settle(this.page);
  }
}

/** Opens one folded part of each title, and gives whether there was one. */
function unfold(scope: Element): boolean {
  const byTitle = new Map([...scope.querySelectorAll('details')].map((part) => [part.firstChild!.textContent, part]));
  for (const part of byTitle.values()) part.open = true;
  return byTitle.size > 0;
}

function describe(scope: Element): { shape: string; links: string[] } {
  const marks = (each: Element) => [
    each.tagName,
    each.className,
    each.getAttribute('data-tone'),
    each.getAttributeNames(),
  ];
  return {
    shape: [...scope.querySelectorAll('*')].map(marks).join(),
    links: [...scope.querySelectorAll<HTMLAnchorElement>('a[href]')].map(({ href }) => href),
  };
}
