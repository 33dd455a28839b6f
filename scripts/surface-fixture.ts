// `npx tsx scripts/surface-fixture.ts <commit> <that commit's dist/muster.js>`, once for each release.
// test/surface/surface.test.ts then holds every later build to what it had.
import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { readSurface } from '../test/surface/surface.ts';

const [commit, muster] = process.argv.slice(2);
const facts = await readSurface({ muster: resolve(muster) });
writeFileSync(`test/fixtures/surfaces/${commit}.txt`, `${facts.join('\n')}\n`, { flag: 'wx' });
