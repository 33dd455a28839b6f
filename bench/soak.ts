import { setTimeout as sleep } from 'node:timers/promises';
import { residentMb } from './full-team.ts';
import { answered } from './one-agent.ts';

const AGENTS = ['Agent_1', 'Agent_2', 'Agent_3'];
const MESSAGES = 10_000;
/** Claude Code slows as a conversation grows, and that is not what is measured here. */
const PER_CONVERSATION = 111;

export async function soak(startRig) {
  const rig = await startRig();
  for (const agent_name of AGENTS) await rig.agent({ agent_name });
  const pid = await rig.daemonPid();
  let sent = 0;
  const sendUpTo = async (total) => {
    const converse = async (agent_name) => {
      for (let own = 1; sent < total; own++) {
        await answered(rig, agent_name, `message ${++sent}`);
        rig.model.calls.length = 0;
        if (own % PER_CONVERSATION > 0) continue;
        await rig.ok('clear_agent_conversation', { agent_name });
        await rig.ok('start_new_agent_conversation', { agent_name });
      }
    };
    await Promise.all(AGENTS.map(converse));
    await sleep(2000);
    return residentMb(pid);
  };
  const [early, late] = [await sendUpTo(MESSAGES / 5), await sendUpTo(MESSAGES)];
  const measured = `${early.toFixed(0)} MB after 2,000; ${late.toFixed(0)} MB after 10,000`;
  return [
    {
      work: "The daemon's memory over 10,000 messages",
      measured,
      target: 'flat: within 10%',
      holds: late <= early * 1.1,
    },
  ];
}
