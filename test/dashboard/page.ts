import axe from 'axe-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { launchBrowser } from './browser.ts';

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
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const found = [];
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"], preload: false })');
    for (const { id, impact, nodes } of violations)
      if (impact === 'serious' || impact === 'critical') found.push({ colorScheme, id, html: nodes[0].html });
  }
  return found;
}
