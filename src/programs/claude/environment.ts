import type { Environment } from '../../host/host.ts';

/** What a parent Claude Code sets for its children. Inherited, some stop transcripts being saved. */
const PARENT_SESSION =
  /^(CLAUDECODE|CLAUDE_(PID|EFFORT|PROJECT_DIR|ENV_FILE|PLUGIN_\w+)|CLAUDE_CODE_(CHILD_SESSION|SESSION_\w+|MESSAGING_\w+|ENTRYPOINT|EXECPATH|SSE_PORT))$/;
/** What describes the terminal or shell that Muster happened to be started from. */
const OTHER_TERMINAL =
  /^(TMUX(_PANE)?|STY|TERM(INFO|_PROGRAM\w*|_SESSION_ID)?|ITERM_\w+|LC_TERMINAL\w*|KITTY_\w+|COLUMNS|LINES|SHLVL|(OLD)?PWD|_)$/;
const OWN = /^MUSTER_(AGENT_ID|RUN_ID|BRIDGE_SOCKET|UNSENT_FILE|POLL_MS|PORT)$/;

export const withoutSessionVariables = (env: NodeJS.ProcessEnv): Environment =>
  Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) =>
      value === undefined || [PARENT_SESSION, OTHER_TERMINAL, OWN].some((kind) => kind.test(name))
        ? []
        : [[name, value]],
    ),
  );

/** TMUX stays unset, so that a `tmux` which an agent runs cannot reach the server that holds the team. */
export function agentEnvironment(login: Environment, additions: Environment): Environment {
  const hasLocale = Boolean(login.LC_ALL || login.LC_CTYPE || login.LANG);
  return {
    // Watching a mod's folder, and writing type declarations into it, would add a sixth to every start.
    CLAUDE_CODE_PLUGIN_DIR_WATCH: '0',
    ...withoutSessionVariables(login),
    // Older Macs lack C.UTF-8, and a Linux machine may lack any other.
    ...(hasLocale ? {} : { LANG: login.HOME?.startsWith('/Users/') ? 'en_US.UTF-8' : 'C.UTF-8' }),
    TERM: 'xterm-256color',
    COLORTERM: 'truecolor',
    ...additions,
  };
}

export const billingWarning = (env: Environment): string | null =>
  env.ANTHROPIC_API_KEY
    ? "ANTHROPIC_API_KEY is in this agent's environment, so its use may be billed to that key instead of your subscription. " +
      'To prevent that, set it to "" under agent_env in config.json.'
    : null;

const SECRETS = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'];
/** A shorter value is a placeholder, and hiding it would blank ordinary words. */
const SHORTEST_SECRET = 12;

/** Claude Code's own dialog shows the end of a key, so the label is looked for as well as the value. */
export function hideSecrets(screen: string, env: Environment): string {
  return SECRETS.map((name) => env[name] ?? '')
    .filter((value) => value.length >= SHORTEST_SECRET)
    .reduce((text, value) => text.replaceAll(value, '[hidden]'), screen)
    .replaceAll(/(?<=ANTHROPIC_API_KEY: )\S+/g, '[hidden]');
}
