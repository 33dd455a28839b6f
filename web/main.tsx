// The dashboard in a browser's tab.
import { render } from 'preact';
import { Dashboard } from './app.tsx';
import { address } from './lib/route.ts';
import { setShell } from './lib/shell.ts';
import { guardMovingButtons } from './lib/steady.ts';
import { useTeam } from './lib/team.ts';
import { browserShell, takeToken } from './shells/browser.ts';

const Page = () => <Dashboard {...useTeam()} />;

takeToken();
setShell(browserShell);
address.set(location.hash);
// A new link pasted into an open page changes only the fragment.
addEventListener('hashchange', () => (takeToken() ? location.reload() : address.set(location.hash)));
guardMovingButtons();
render(<Page />, document.body);
