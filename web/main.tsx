import { render } from 'preact';
import { App } from './app.tsx';
import { takeToken } from './lib/api.ts';

takeToken();
// A new link pasted into an open page changes only the fragment.
addEventListener('hashchange', () => takeToken() && location.reload());
render(<App />, document.body);
