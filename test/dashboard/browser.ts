import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const ON_A_MAC = ['Chromium', 'Google Chrome'].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);

/** Chromium builds its address bar's popups as pages, in every window, which costs more than the page under test. */
const UNUSED_FEATURES = [
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  'WebUIOmniboxFullPopup',
  'SpareRendererForSitePerProcess',
];
/** Our list replaces Playwright's, so it repeats those that keep Chromium off the network and its input in order. */
const PLAYWRIGHTS_FEATURES = [
  'AimEnabled',
  'AvoidCorsURLLoaderRestartOnRedirect',
  'AvoidUnnecessaryBeforeUnloadCheckSync',
  'DestroyProfileOnBrowserClose',
  'HttpsFirstBalancedModeAutoEnable',
  'HttpsUpgrades',
  'LensOverlay',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'PaintHolding',
  'PreconnectToSearch',
  'ThirdPartyStoragePartitioning',
];

export function launchBrowser() {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = [...onPath, ...ON_A_MAC].find((path) => existsSync(path));
  if (!executablePath) throw new Error('The dashboard is tested in Chromium or Chrome. Install one of them.');
  const features = [...UNUSED_FEATURES, ...PLAYWRIGHTS_FEATURES].join(',');
  return chromium.launch({
    executablePath,
    args: ['--disable-gpu', '--disable-quic', `--disable-features=${features}`],
  });
}
