const numberOf = (text) => Number(/#(\d+)$/.exec(text)?.[1]);

/** Every broken promise of a run, in words, judged by the prompts that the model received. */
export function judge({ killed, outcomes, received, strays }) {
  const timesReceived = (text) => received.filter((prompt) => prompt === text).length;
  const faults = strays.map((args) => `Left running: ${args}`);
  for (const { text, state, response } of outcomes) {
    if (timesReceived(text) > 1) faults.push(`Received twice: ${text}`);
    if (state === 'failed') continue;
    if (timesReceived(text) === 0) faults.push(`Lost: ${text} is ${state}`);
    else if (response !== `re: ${text}`) faults.push(`Wrong reply: ${text} is ${state} with ${response}`);
  }
  const known = new Set(outcomes.map(({ text }) => text));
  faults.push(...received.filter((prompt) => !known.has(prompt)).map((prompt) => `Never sent: ${prompt}`));
  for (const [name, kills] of Object.entries(killed.agent)) {
    const failed = outcomes.filter(({ agent_name, state }) => agent_name === name && state === 'failed');
    if (failed.length > kills)
      faults.push(`${name} was killed ${String(kills)} times and failed ${failed.length} messages`);
    const order = received.filter((prompt) => prompt.startsWith(`${name} `)).map(numberOf);
    faults.push(
      ...order.filter((number, index) => number < order[index - 1]).map((number) => `Out of order: ${name} #${number}`),
    );
  }
  return faults;
}
