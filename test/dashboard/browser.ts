import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const ON_A_MAC = ['Chromium', 'Google Chrome'].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);

export function launchBrowser() {
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'chromium'));
  const executablePath = [...onPath, ...ON_A_MAC].find((path) => existsSync(path));
  if (!executablePath) throw new Error('The dashboard is tested in Chromium or Chrome. Install one of them.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
