import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchBrowser } from './browser.ts';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
/** The schemes differ only in their colours, so the other rules need run in only one of them. */
const RULES = { dark: { runOnly: ['color-contrast', 'link-in-text-block'] }, light: {} };

/** One browser for the file. Each page that is opened in it lasts until the test ends. */
export function useBrowser() {
  let browser;
  beforeAll(async () => void (browser = await launchBrowser()));
  afterAll(() => browser?.close());
  const newPage = async (host) => {
    const page = await browser.newPage();
    const defects = [];
    page.on('pageerror', (error) => defects.push(error.message));
    page.on(
      'console',
      (line) =>
        /Content Security|Trusted|sandbox/.test(line.text()) && line.type() === 'error' && defects.push(line.text()),
    );
    page.on('request', (request) => new URL(request.url()).host !== host && defects.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(defects).toEqual([]);
    });
    return page;
  };
  const openDashboard = async (rig) => {
    const { url } = await rig.cliJson('dashboard');
    const page = await newPage(new URL(url).host);
    await page.goto(url);
    return { page, url, ...userOf(page, (colorScheme) => page.emulateMedia({ colorScheme })) };
  };
  return { openDashboard, newPage };
}

/** What someone does with a page or a frame. */
export function userOf(frame, setScheme) {
  const button = (name, within = frame) => within.getByRole('button', { name, exact: true });
  return {
    press: (name) => button(name).click(),
    /** Presses a dialog's button, and waits until that has worked. */
    confirm: async (name) => {
      await button(name, frame.getByRole('dialog')).click();
      await expect.poll(() => frame.locator('dialog').allInnerTexts()).toEqual([]);
    },
    go: (name) =>
      frame
        .getByRole('link', { name, exact: typeof name === 'string' })
        .first()
        .click(),
    fill: (label, text) => frame.getByLabel(label).fill(text),
    sees: (text, selector = 'body') =>
      expect.poll(async () => (await frame.locator(selector).allInnerTexts()).join('\n')).toMatch(text),
    fits: async () =>
      expect(await frame.evaluate('document.documentElement.scrollWidth - innerWidth')).toBeLessThanOrEqual(0),
    isAccessible: async () => expect(await seriousViolations(frame, setScheme)).toEqual([]),
  };
}

async function seriousViolations(page, setScheme) {
  // A button that has just moved is dimmed for a moment.
  await expect
    .poll(() => page.evaluate('document.querySelectorAll("[aria-disabled]").length + document.getAnimations().length'))
    .toBe(0);
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(AXE);
  const found = [];
  for (const [colorScheme, rules] of Object.entries(RULES)) {
    await setScheme(colorScheme);
    const options = JSON.stringify({ ...rules, resultTypes: ['violations'], preload: false });
    const { violations } = await page.evaluate(`axe.run(${options})`);
    for (const { id, impact, nodes } of violations)
      if (impact === 'serious' || impact === 'critical') found.push({ colorScheme, id, html: nodes[0].html });
  }
  return found;
}
