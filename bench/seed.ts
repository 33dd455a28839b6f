import { statePaths } from '../src/settings/paths.ts';
import { openStore } from '../src/store/store.ts';

const TEXT = 'Find out why the checkout test fails, and fix it. '.repeat(6);
const RESPONSE = 'The total was **rounded twice**.\n\n- Fixed in `src/cart.ts`\n- Added a test\n\n'.repeat(8);

function answeredMessage(agent, tick) {
  const now = Date.now();
  return {
    id: `msg_${tick.toString(16).padStart(12, '0')}`,
    agentId: agent.id,
    agentName: agent.name,
    source: 'caller',
    stage: 'answered',
    when: 'queue',
    preview: TEXT.slice(0, 200),
    bytes: TEXT.length,
    prefix: '',
    warnings: [],
    idempotency: null,
    commandId: null,
    error: null,
    queuedAt: now,
    deliveredAt: now,
    endedAt: now,
    endedTick: tick,
  };
}

/** Shares answered messages out among the rig's agents. It stops the daemon, and the next call starts it again. */
export async function seedMessages(rig, count) {
  await rig.cli(['daemon', 'stop']);
  const store = openStore(statePaths(rig.state).database);
  try {
    const agents = store.agents.all();
    store.transaction(() => {
      for (let index = 0; index < count; index++) {
        const message = answeredMessage(agents[index % agents.length], store.nextTick());
        store.messages.add(message, TEXT);
        store.messages.save(message);
        store.messages.setBody(message.id, 'response', RESPONSE);
      }
    });
  } finally {
    store.close();
  }
}
