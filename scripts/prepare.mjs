// npm runs this after an install in a clone, before packing, and in the temporary clone of a git URL.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';

// For `npm link` in a new clone, and for a global install from git, npm installs none of the build's tools.
if (!existsSync('node_modules/esbuild')) {
  execFileSync('npm', ['ci', '--global=false', '--prefix=.', '--include=dev', '--ignore-scripts', '--no-audit'], {
    stdio: ['ignore', 2, 2],
  });
}

// In a global install from git, npm links its temporary clone where the package belongs, unpacks the package
// through that link, and then deletes the clone. A folder in the link's place gets the package instead.
const { npm_config_global: isGlobal, npm_config_global_prefix: prefix, npm_package_name: name } = process.env;
if (isGlobal === 'true' && prefix && /[/\\]git-clone[^/\\]*$/.test(process.cwd())) {
  const installed = join(prefix, 'lib/node_modules', name);
  if (
    lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink() &&
    realpathSync(installed) === realpathSync('.')
  ) {
    rmSync(installed);
    mkdirSync(installed);
    // Making the link has also removed the dependencies that npm had unpacked there.
    const { packages } = JSON.parse(readFileSync('package-lock.json', 'utf8'));
    for (const [path, { dev }] of Object.entries(packages)) {
      if (path && !dev && existsSync(path)) cpSync(path, join(installed, path), { recursive: true });
    }
  }
}

await import('./build.mjs');
