export const ITERM2_BUNDLE_ID = 'com.googlecode.iterm2';

export type ScriptRequest =
  | { action: 'list' | 'front' }
  | { action: 'create'; command: string; siblings: readonly string[] }
  | { action: 'focus' | 'close'; id: string };

/**
 * JavaScript for Automation. Its one argument is a `ScriptRequest` as JSON, so no caller's text becomes code.
 * It prints `{ result }` or `{ error }`; the result is null while iTerm2 is not running.
 * iTerm2's tabs have no id, so a tab goes by the GUID of its session.
 */
export const ITERM2_SCRIPT = `
const NO_SUCH_OBJECT = [-1719, -1728];
const NOT_RUNNING = [-600, -609];

function walk(app) {
  const places = [];
  for (const windowId of app.windows.id()) {
    const window = app.windows.byId(windowId);
    // A closed window stays listed, with null for its tabs.
    for (const tab of window.tabs() || []) {
      for (const session of tab.sessions() || []) places.push({ id: session.id(), window, tab, session });
    }
  }
  return places;
}

// Tabs are addressed by position. One that closes in mid-walk shifts the rest, so the walk starts again.
function withPlaces(app, use) {
  for (let attempt = 1; ; attempt++) {
    try {
      return use(walk(app));
    } catch (error) {
      if (attempt === 3 || !NO_SUCH_OBJECT.includes(error.errorNumber)) throw error;
    }
  }
}

function withPlace(app, id, use) {
  return withPlaces(app, (places) => {
    const place = places.find((candidate) => candidate.id === id);
    if (place) use(place);
    return Boolean(place);
  });
}

function sessionIdOf(windowOrTab) {
  const session = windowOrTab && windowOrTab.currentSession();
  return session ? session.id() : null;
}

// This asks macOS and not iTerm2, so it needs no permission.
function frontApplication() {
  try {
    ObjC.import('AppKit');
    return ObjC.unwrap($.NSWorkspace.sharedWorkspace.frontmostApplication.bundleIdentifier) || null;
  } catch (error) {
    return null;
  }
}

function tabWithKeyboard(app) {
  try {
    return frontApplication() === '${ITERM2_BUNDLE_ID}' ? sessionIdOf(app.currentWindow()) : null;
  } catch (error) {
    // iTerm2 has no window.
    return null;
  }
}

const actions = {
  list: (app) => withPlaces(app, (places) => places.map(({ id, session }) => ({ id, tty: session.tty() }))),

  create(app, { command, siblings }) {
    const sibling = withPlaces(app, (places) =>
      siblings.map((id) => places.find((place) => place.id === id)).find(Boolean),
    );
    const typedIn = tabWithKeyboard(app);
    const inFront = sibling && sessionIdOf(sibling.window);
    const created = sessionIdOf(
      sibling ? sibling.window.createTabWithDefaultProfile({ command }) : app.createWindowWithDefaultProfile({ command }),
    );
    try {
      // Someone may be typing in the tab that was in front, in this window or another.
      if (inFront) withPlace(app, inFront, ({ tab }) => tab.select());
      if (typedIn) withPlace(app, typedIn, ({ window }) => window.select());
    } catch (error) {
      // The new tab is open all the same, and its id must not be lost.
    }
    return created;
  },

  focus: (app, { id }) =>
    withPlace(app, id, ({ window, tab, session }) => {
      session.select();
      tab.select();
      window.select();
      app.activate();
    }),

  // Only the session: its window may hold the user's own tabs.
  close: (app, { id }) => withPlace(app, id, ({ session }) => session.close()),
};

function run(argv) {
  const request = JSON.parse(argv[0]);
  if (request.action === 'front') return JSON.stringify({ result: frontApplication() });
  try {
    const app = Application('${ITERM2_BUNDLE_ID}');
    // Any other question would start iTerm2.
    return JSON.stringify({ result: app.running() ? actions[request.action](app, request) : null });
  } catch (error) {
    if (NOT_RUNNING.includes(error.errorNumber)) return JSON.stringify({ result: null });
    return JSON.stringify({ error: { number: error.errorNumber, message: String(error.message) } });
  }
}
`;
