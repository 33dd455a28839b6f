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

/** Every broken promise of a teamwork run, in words, judged by what is on main and in the user's checkout. */
export function judgeTeamwork({ tasks, subjects, files, wanted, status, locks }) {
  const faults = locks.map((path) => `Left locked: ${path}`);
  for (const { task_id, title, status: state, note } of tasks) {
    const landings = subjects.filter((subject) => subject === `${task_id}: ${title}`).length;
    if (state !== 'COMPLETE') faults.push(`${task_id} is ${state}: ${note}`);
    else if (landings !== 1) faults.push(`${task_id} landed ${landings} times`);
  }
  for (const name of new Set([...Object.keys(wanted), ...Object.keys(files)]))
    if (files[name] !== wanted[name])
      faults.push(
        `${name} on main has ${files[name]?.length ?? 'no'} characters, not ${wanted[name]?.length ?? 'none'}`,
      );
  return status ? [...faults, `The user's checkout is not clean: ${status}`] : faults;
}
