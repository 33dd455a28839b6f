import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchBrowser } from './browser.ts';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
/** The schemes differ only in their colours, so the other rules need run in only one of them. */
const RULES = { dark: { runOnly: ['color-contrast', 'link-in-text-block'] }, light: {} };

/** One browser for the file. The function that it returns opens a rig's dashboard until the test ends. */
export function useBrowser() {
  let browser;
  beforeAll(async () => void (browser = await launchBrowser()));
  afterAll(() => browser?.close());
  return async (rig) => {
    const { url } = await rig.cliJson('dashboard');
    const page = await browser.newPage();
    const defects = [];
    page.on('pageerror', (error) => defects.push(error.message));
    page.on('console', (line) => /Content Security|Trusted/.test(line.text()) && defects.push(line.text()));
    page.on('request', (request) => new URL(request.url()).host !== new URL(url).host && defects.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(defects).toEqual([]);
    });
    await page.goto(url);
    return {
      page,
      url,
      press: (name) => page.getByRole('button', { name, exact: true }).click(),
      go: (name) => page.getByRole('link', { name, exact: true }).first().click(),
      sees: (text, selector = 'body') => expect.poll(() => page.locator(selector).innerText()).toMatch(text),
      isAccessible: async () => expect(await seriousViolations(page)).toEqual([]),
    };
  };
}

async function seriousViolations(page) {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(AXE);
  const found = [];
  for (const [colorScheme, rules] of Object.entries(RULES)) {
    await page.emulateMedia({ colorScheme });
    const options = JSON.stringify({ ...rules, resultTypes: ['violations'], preload: false });
    const { violations } = await page.evaluate(`axe.run(${options})`);
    for (const { id, impact, nodes } of violations)
      if (impact === 'serious' || impact === 'critical') found.push({ colorScheme, id, html: nodes[0].html });
  }
  return found;
}
