// `npm run bench [name…]` prints the table in docs/figures.md. Run it on an idle machine.
import { cpus } from 'node:os';
import { startRig } from '../test/support/rig.ts';
import { chat } from './chat.ts';
import { dashboard } from './dashboard.ts';
import { fullTeam, headlessTeam } from './full-team.ts';
import { taskImport } from './import.ts';
import { landing } from './landing.ts';
import { modStart } from './mod-start.ts';
import {
  creation,
  headlessCreation,
  headlessRoundTrip,
  largeMessage,
  remoteRoundTrip,
  roundTrip,
} from './one-agent.ts';
import { pods } from './pods.ts';
import { crash } from './recovery.ts';
import { scale } from './scale.ts';
import { soak } from './soak.ts';
import { startUp } from './start-up.ts';

const SCENARIOS = {
  headlessCreation,
  headlessRoundTrip,
  creation,
  roundTrip,
  largeMessage,
  modStart,
  remoteRoundTrip,
  startUp,
  crash,
  taskImport,
  landing,
  chat,
  fullTeam,
  headlessTeam,
  pods,
  dashboard,
  scale,
  soak,
};
const wanted = process.argv.slice(2);
if (process.platform !== 'linux' || wanted.some((name) => !(name in SCENARIOS))) {
  console.error(`The benchmark needs Linux, and takes any of these names: ${Object.keys(SCENARIOS).join(', ')}.`);
  process.exit(1);
}

console.log(`${cpus().length} cores of ${cpus()[0].model}, ${process.platform}, Node ${process.versions.node}\n`);
console.log('| Work | Measured | Target | Holds |\n| --- | --- | --- | --- |');
for (const [name, scenario] of Object.entries(SCENARIOS)) {
  if (wanted.length > 0 && !wanted.includes(name)) continue;
  const rigs = [];
  try {
    const rows = await scenario(async (options) => rigs[rigs.push(await startRig(options)) - 1]);
    for (const { work, measured, target = '', holds } of rows)
      console.log(`| ${work} | ${measured} | ${target} | ${target && (holds ? 'yes' : '**no**')} |`);
  } finally {
    await Promise.all(rigs.map((rig) => rig.close()));
  }
}
