import type { Environment } from '../host/host.ts';
import { fieldsOf, Git, type GitSite } from './git.ts';

type Setting = readonly [key: string, value: string];

/** Git's other variables name a repository or change what its commands print. */
const KEPT_VARIABLES = /^GIT_(CONFIG_|SSH|SSL_|LFS_|EXEC_PATH$|ALLOW_PROTOCOL$|(AUTHOR|COMMITTER)_(NAME|EMAIL)$)/;
const READ_SETTINGS = String.raw`^(user\.(name|email)|filter\..*\.(clean|smudge|process)|merge\..*\.driver)$`;
/** These run nothing from the checkout, and without them files would be stored in the wrong form. */
const KNOWN_DRIVERS =
  /^(true|git[- ]lfs (clean|smudge|filter-process)( --skip)?( -- %f)?|"?(\/[\w./-]+\/)?git-crypt"? (clean|smudge))$/;

const USUAL: Setting[] = [
  ['core.quotePath', 'false'],
  ['submodule.recurse', 'false'],
  ['worktree.useRelativePaths', 'false'],
  ['i18n.commitEncoding', 'UTF-8'],
  ['i18n.logOutputEncoding', 'UTF-8'],
  ['color.ui', 'false'],
  // By default git flushes neither new objects nor refs, and a power cut could leave the base on a commit that is gone.
  ['core.fsync', 'committed,index'],
  ['core.fsyncMethod', 'batch'],
];
const HARDENED: Setting[] = [
  ['core.hooksPath', '/dev/null'],
  ['core.fsmonitor', 'false'],
];

function withSettings(env: Environment, settings: readonly Setting[]): Environment {
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const result: Environment = { ...env, GIT_CONFIG_COUNT: String(first + settings.length) };
  for (const [index, [key, value]] of settings.entries()) {
    result[`GIT_CONFIG_KEY_${first + index}`] = key;
    result[`GIT_CONFIG_VALUE_${first + index}`] = value;
  }
  return result;
}

/** Git that finds its repository from the folder. */
export function gitIn(site: GitSite, folder: string): Git {
  const inherited = Object.entries(site.env).filter(
    ([name]) => !name.startsWith('GIT_') || (KEPT_VARIABLES.test(name) && name !== 'GIT_CONFIG_PARAMETERS'),
  );
  const env = {
    ...Object.fromEntries(inherited),
    LC_ALL: 'C',
    GIT_TERMINAL_PROMPT: '0',
    GIT_ASKPASS: '',
    SSH_ASKPASS_REQUIRE: 'never',
    GCM_INTERACTIVE: 'never',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_NO_REPLACE_OBJECTS: '1',
    // A partial clone fetches what it lacks, through whatever program its configuration names.
    ...(site.hardened && { GIT_ALLOW_PROTOCOL: 'none' }),
  };
  return new Git(site, folder, withSettings(env, site.hardened ? [...USUAL, ...HARDENED] : USUAL));
}

/** Git that is told its repository, whatever the folder's `.git` says. */
export async function pinnedGit(site: GitSite, folder: string, gitDir: string, commonDir: string): Promise<Git> {
  const git = gitIn(site, folder).with({
    GIT_DIR: gitDir,
    GIT_WORK_TREE: folder,
    ...(site.hardened && { GIT_COMMON_DIR: commonDir }),
  });
  const entries = fieldsOf((await git.ask(['config', '-z', '--get-regexp', READ_SETTINGS])) ?? '');
  const configured = new Map(
    entries.map((entry): Setting => {
      const [key = '', ...value] = entry.split('\n');
      return [key, value.join('\n')];
    }),
  );
  const settings = [...missingIdentity(configured, site.env), ...(site.hardened ? disarmedDrivers(configured) : [])];
  return git.with(withSettings(git.env, settings));
}

function missingIdentity(configured: Map<string, string>, env: Environment): Setting[] {
  const identity: Setting[] = [
    ['user.name', 'Muster'],
    ['user.email', env.EMAIL || 'muster@localhost'],
  ];
  return identity.filter(([key]) => !configured.get(key));
}

/** Even the user's own filter or merge driver may be a script in the checkout. */
function disarmedDrivers(configured: Map<string, string>): Setting[] {
  return [...configured]
    .filter(([key, command]) => !key.startsWith('user.') && !KNOWN_DRIVERS.test(command))
    .map(([key]) => [key, key.startsWith('merge.') ? 'git merge-file %A %O %B' : '']);
}

export const wantsSignatures = async (git: Git): Promise<boolean> =>
  (await git.ask(['config', '--type=bool', 'commit.gpgSign'])) === 'true';

/** The signing program is named by the configuration, and could be a script in the checkout. */
export const maySign = async (git: Git): Promise<boolean> => !git.site.hardened && wantsSignatures(git);
