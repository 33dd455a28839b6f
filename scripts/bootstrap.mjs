// This file keeps to old syntax and loads the rest late, so that an old Node reaches the version check.
const [major, minor] = process.versions.node.split('.').map(Number);

if (major < 20 || (major === 20 && minor < 19)) {
  console.error(
    `Muster needs Node 20.19 or later, and this is Node ${process.versions.node}. ` +
      'Install a newer one from https://nodejs.org and try again.',
  );
  process.exitCode = 1;
} else {
  import('./bootstrap/set-up.mjs')
    .then(({ setUp }) => setUp(process.argv[2]))
    .catch((error) => {
      console.error(error.name === 'SetUpError' ? error.message : error);
      process.exitCode = 1;
    });
}
