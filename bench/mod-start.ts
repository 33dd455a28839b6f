// Where Claude Code's own start goes, with no Muster: the time until the model gets a prompt from the command line.
import { gate } from '../test/support/model.ts';
import { startFloor, UNWATCHED } from './floor.ts';
import { beside, medians, restedTime } from './measure.ts';

const STARTS = 21;
const ONE_TOOL = `
  on('session.start', { isInteractive: true }, async ($, event, next) => {
    await $.tool.register({ name: 'sample', description: 'Does nothing', isDeferred: false });
    return next(event);
  });`;

export async function modStart(startRig) {
  const rig = await startRig();
  const [plain, withTool] = [await startFloor(rig), await startFloor(rig, ONE_TOOL)];
  const timeOf = (create, env, withMod) => async () => {
    const asked = gate();
    let agent;
    const time = await restedTime(async () => {
      agent = await create(env, { withMod, prompt: rig.model.cue(asked) });
      await asked.reached;
    })();
    await agent.end();
    return time;
  };
  const [bare, unwatched, watched, tool] = await medians(
    STARTS,
    timeOf(plain, [], false),
    timeOf(plain, UNWATCHED, true),
    timeOf(plain, [], true),
    timeOf(withTool, UNWATCHED, true),
  );
  return [
    beside("Claude Code's start with an unwatched mod, against no mod", unwatched, bare),
    beside('With that mod watched, against unwatched', watched, unwatched),
    beside('With one tool in the unwatched mod, against no tool', tool, unwatched),
  ];
}
