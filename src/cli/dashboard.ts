import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { callDaemon } from '../client/client.ts';
import { dashboardFiles } from '../client/dashboard-files.ts';
import { MusterError } from '../core/errors.ts';
import type { Outcome } from '../core/outcome.ts';
import { localHost } from '../host/local-host.ts';
import type { ResultOf } from '../operations/catalog.ts';
import { findState } from '../settings/paths.ts';
import { hint } from './render-parts.ts';
import { print, printJson, tick } from './style.ts';

export async function dashboard({ json }: { json?: boolean }): Promise<void> {
  const outcome = (await callDaemon('open_dashboard', {}, { caller: 'cli' })) as Outcome<ResultOf<'open_dashboard'>>;
  if (!outcome.success) throw new MusterError(outcome.error_type, outcome.error);
  const { url } = outcome;
  if (json) return printJson({ url });
  print(tick(`The dashboard is at ${url}`));
  const advice = (await openBrowser(url)) ? 'If no browser opens, paste the link into one.' : 'Open it in a browser.';
  print(hint(`${advice} Keep it to yourself: it can approve commands.`));
}

/** Other users can read a process's arguments, so the browser is given a private file that leads to the URL. */
async function openBrowser(url: string): Promise<boolean> {
  const { redirect } = dashboardFiles(findState().home);
  await localHost.writeFiles({
    [redirect]: `<!doctype html><title>Muster</title><meta http-equiv="refresh" content="0;url=${url}"><a href="${url}">Open the dashboard</a>\n`,
  });
  // xdg-open may last as long as the browser does.
  const opener = spawn(process.platform === 'darwin' ? 'open' : 'xdg-open', [redirect], {
    detached: true,
    stdio: 'ignore',
  });
  opener.unref();
  return once(opener, 'spawn').then(
    () => true,
    () => false,
  );
}
