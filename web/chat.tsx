// The team inside a chat, as an MCP App: small in the conversation, and the whole dashboard in full screen.
import {
  App,
  applyDocumentTheme,
  applyHostStyleVariables,
  type McpUiHostContext,
} from '@modelcontextprotocol/ext-apps';
import { render } from 'preact';
import { nameKey } from '../src/core/names.ts';
import { Dashboard } from './app.tsx';
import { address } from './lib/route.ts';
import { Shared } from './lib/shared.ts';
import { setShell } from './lib/shell.ts';
import { guardMovingButtons } from './lib/steady.ts';
import { useTeam } from './lib/team.ts';
import { chatShell } from './shells/chat.ts';
import { Inline } from './views/inline.tsx';

const app = new App({ name: 'Muster', version: '1' }, { availableDisplayModes: ['inline', 'fullscreen'] });
const isWhole = new Shared(false);
const isAwake = new Shared(true);
const onlySession = new Shared<string | null>(null);

function takeContext({ theme, styles, displayMode }: McpUiHostContext = {}): void {
  if (theme) applyDocumentTheme(theme);
  if (styles?.variables) applyHostStyleVariables(styles.variables);
  if (!displayMode) return;
  document.documentElement.dataset.mode = displayMode;
  isWhole.set(displayMode === 'fullscreen');
}

/** In a client that has no full screen, the dashboard takes the small view's place. */
function show(mode: 'inline' | 'fullscreen'): void {
  isWhole.set(mode === 'fullscreen');
  if (app.getHostContext()?.availableDisplayModes?.includes('fullscreen'))
    app.requestDisplayMode({ mode }).catch(() => {});
}

function go(target: string): void {
  address.set(target);
  if (!isWhole.value) show('fullscreen');
}

/** A frame may not follow links by itself. */
function followLink(event: MouseEvent): void {
  const href = event.target instanceof Element && event.target.closest('a')?.getAttribute('href');
  if (!href) return;
  event.preventDefault();
  if (href.startsWith('#')) go(href);
  else app.openLink({ url: href }).catch(() => {});
}

// Each show_team leaves another frame in the chat. Only the one that was opened or woken last stays live.
const frames = new BroadcastChannel('muster');
let wokenAt = 0;
frames.addEventListener('message', ({ data }) => Number(data) > wokenAt && isAwake.set(false));
function wake(): void {
  wokenAt = Date.now();
  isAwake.set(true);
  frames.postMessage(wokenAt);
}

async function tellChat(text: string): Promise<void> {
  const { isError } = await app.sendMessage({ role: 'user', content: [{ type: 'text', text }] });
  if (isError) throw new Error('The chat did not take the message.');
}

function Live() {
  const { team, connection } = useTeam();
  const only = onlySession.use();
  if (isWhole.use()) return <Dashboard team={team} connection={connection} onShrink={() => show('inline')} />;
  const named = team?.sessions.filter((each) => [each.session_id, nameKey(each.session_name)].includes(only ?? ''));
  const shown = team && named?.length ? { ...team, sessions: named } : team;
  return <Inline team={shown} connection={connection} tellChat={tellChat} />;
}

const View = () =>
  isAwake.use() ? (
    <Live />
  ) : (
    <main class="inline asleep">
      <span class="quiet grow">The team is shown elsewhere in this chat.</span>
      <button onClick={wake}>Show it here</button>
    </main>
  );

setShell(chatShell(app, go));
app.addEventListener('hostcontextchanged', takeContext);
app.addEventListener('toolinput', ({ arguments: given }) => {
  if (typeof given?.session_id === 'string') onlySession.set(nameKey(given.session_id));
});
app.onteardown = () => {
  render(null, document.body);
  return {};
};
addEventListener('click', followLink);
await app.connect();
takeContext(app.getHostContext());
wake();
guardMovingButtons();
render(<View />, document.body);
