// What a program can rely on, read from a running build as one line for each fact.
import { request } from 'node:http';
import { join } from 'node:path';
import { bash, say, use } from '../support/model.ts';
import { teamTool, withRepository } from '../support/repository.ts';
import { startRig, writeFile } from '../support/rig.ts';

const PAGE_ROUTES = ['GET /', 'GET /api/events', 'GET /api/terminal/Agent_1', 'POST /api/get_session_status'];
const BRIDGE_ROUTES = ['POST /events', 'POST /commands', 'POST /decision', 'POST /tool'];

function* argumentFacts(path, schema) {
  yield `argument ${path}: ${schema.type ?? 'any'}`;
  if ('default' in schema) yield `argument ${path} defaults to ${JSON.stringify(schema.default)}`;
  for (const value of schema.enum ?? []) yield `argument ${path} may be ${value}`;
  if (schema.properties) yield `argument ${path} requires [${(schema.required ?? []).join(', ')}]`;
  for (const [name, inner] of Object.entries(schema.properties ?? {})) yield* argumentFacts(`${path}.${name}`, inner);
  if (schema.items) yield* argumentFacts(`${path}[]`, schema.items);
}

function* resultFacts(path, value) {
  yield `result ${path}: ${value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value}`;
  if (Array.isArray(value)) for (const item of value) yield* resultFacts(`${path}[]`, item);
  else if (typeof value === 'object')
    for (const [name, inner] of Object.entries(value ?? {})) yield* resultFacts(`${path}.${name}`, inner);
}

async function commandFacts(rig, words = []) {
  const { stdout } = await rig.cli([...words, '--help']);
  const name = ['muster', ...words].join(' ');
  const usage = stdout.split('\n', 1)[0].replace(`Usage: ${name}`, '').replace(' [options]', '');
  const facts = [`command ${name}${usage}`];
  for (const section of stdout.split('\n\n')) {
    const terms = [...section.matchAll(/^ {2}(\S.*?)(?: {2}|$)/gm)].map(([, term]) => term);
    if (section.startsWith('Options:')) facts.push(...terms.map((term) => `flag ${name} ${term}`));
    else if (!/^(Arguments|Examples):/.test(section))
      for (const [word] of terms.map((term) => term.split(' ')))
        if (word !== 'help') facts.push(...(await commandFacts(rig, [...words, word])));
  }
  return facts;
}

/** A key that is not a setting is refused with a list of those that are. */
async function settingFacts(rig) {
  const keysBeside = async (settings) => {
    rig.configure(settings);
    return /valid keys are: ([^.]*)\./.exec((await rig.call('get_session_status')).error)[1].split(', ');
  };
  const top = await keysBeside({ unknown: 1 });
  const ofHost = await keysBeside({ hosts: { box: { ssh: 'box', unknown: 1 } } });
  rig.configure({});
  return [...top, ...ofHost.map((key) => `hosts.*.${key}`)].map((key) => `setting ${key}`);
}

async function routeFacts(rig) {
  const { port, hash } = new URL((await rig.cliJson('dashboard')).url);
  const page = { host: '127.0.0.1', port, headers: { authorization: `Bearer ${hash.replace('#token=', '')}` } };
  const probe = (kind, target) => (route) =>
    new Promise((resolve, reject) => {
      const [method, path] = route.split(' ');
      const onResponse = (response) => resolve(`route ${kind} ${route} answers ${response.destroy().statusCode}`);
      request({ ...target, method, path, agent: false }, onResponse)
        .on('error', reject)
        .end(method === 'POST' ? '{}' : undefined);
    });
  const bridge = { socketPath: join(rig.state, 'bridge.sock') };
  return Promise.all([...PAGE_ROUTES.map(probe('page', page)), ...BRIDGE_ROUTES.map(probe('bridge', bridge))]);
}

/** Calls every tool, with something in each list. */
async function useEverything(rig, note) {
  const ok = async (name, input) => note(name, await rig.ok(name, input));
  const [AGENT, MAIN] = [{ agent_name: 'Agent_1' }, { session_id: 'main' }];
  const ask = (...steps) =>
    ok('send_message_to_agent', { ...AGENT, message: rig.model.cue(...steps), wait_for_response: true });
  await ok('create_session', { root_path: rig.project, session_name: 'main' });
  const agent = await ok('create_agent', { ...MAIN, worktree: true, claude_config: { permission_mode: 'manual' } });
  await ok('add_tasks', { ...MAIN, tasks: [{ title: 'One' }, { title: 'Two', depends_on: ['One'] }] });
  await ok('update_task', { ...MAIN, task_id: 'TASK_2', status: 'BLOCKED' });
  for (const more of [{}, { task_id: 'TASK_1' }]) await ok('list_tasks', { ...MAIN, ...more });

  const question = {
    question: 'Which?',
    header: 'Pick',
    multiSelect: false,
    options: ['A', 'B'].map((label) => ({ label, description: label })),
  };
  for (const step of [bash('touch asked'), use('AskUserQuestion', { questions: [question] })]) {
    const { message_id, requests } = await ask(step, say('Refused.'));
    const { request_id } = requests[0];
    await ok('get_session_status');
    await ok('read_agent', { ...AGENT, request_id });
    await ok('respond_to_request', { request_id, decision: 'deny' });
    await ok('wait_for_agents', { message_ids: [message_id] });
    await ok('read_agent', { ...AGENT, message_id });
  }
  const teamCalls = {
    list_team: {},
    list_tasks: {},
    add_task: { title: 'Three' },
    claim_task: {},
    complete_task: { summary: 'Done.' },
  };
  await ask(...Object.entries(teamCalls).map(([name, input]) => teamTool(name, input)));
  for (const [index, { toolResults }] of rig.model.calls.slice(-Object.keys(teamCalls).length).entries()) {
    const { content } = JSON.parse(toolResults[0]);
    note(`muster-team.${Object.keys(teamCalls)[index]}`, JSON.parse(content[0].text ?? content));
  }

  rig.commit(agent.working_directory, 'work.txt', 'work\n');
  await ok('review_work', AGENT);
  await ok('merge_work', AGENT);
  await ok('broadcast_message', { ...MAIN, message: 'To all' });
  await ok('wait_for_agents');
  for (const more of [{}, { screen: true }]) await ok('read_agent', { ...AGENT, ...more });
  await ok('control_agent', { ...AGENT, action: 'cancel_queued' });
  await ok('clear_agent_conversation', AGENT);
  await ok('start_new_agent_conversation', AGENT);
  note('failure', await rig.call('delete_agent', { agent_name: 'Agent_9' }));
  for (const words of ['daemon status', 'audit verify', `tasks export main ${rig.root}/export`])
    note(`muster ${words.split(' ', 2).join(' ')}`, await rig.cliJson(...words.split(' ')));
  const { entries } = await rig.cliJson('audit');
  note('muster audit', { entries: entries.map((entry) => ({ ...entry, metadata: {} })) });
  const routes = await routeFacts(rig);
  writeFile(join(agent.working_directory, 'left.txt'), '');
  await ok('delete_agent', { ...AGENT, force: true });
  await ok('delete_session', MAIN);
  return routes;
}

export async function readSurface(options = {}) {
  const rig = withRepository(await startRig(options));
  try {
    const facts = [];
    const note = (name, result) => {
      facts.push(...resultFacts(name, result));
      return result;
    };
    for (const { name, inputSchema } of (await rig.client.listTools()).tools)
      facts.push(`tool ${name}`, ...argumentFacts(name, inputSchema));
    const routes = await useEverything(rig, note);
    const teamTools = rig.model.calls[0].tools.filter((name) => name.startsWith('mcp__muster-team__'));
    facts.push(...routes, ...teamTools.map((name) => `tool ${name}`));
    facts.push(...(await settingFacts(rig)), ...(await commandFacts(rig)));
    return [...new Set(facts)].toSorted((a, b) => a.localeCompare(b, 'en'));
  } finally {
    await rig.close();
  }
}

/** The facts of a release that no longer hold. A field that is null in either run has only to be there. */
export function brokenFacts(released, current) {
  const fieldOf = (fact) => /^result .*(?=: )/.exec(fact)?.[0];
  const [facts, fields] = [new Set(current), new Set(current.map(fieldOf))];
  const isNullInEither = (fact) =>
    facts.has(`${fieldOf(fact)}: null`) || (fact.endsWith(': null') && fields.has(fieldOf(fact)));
  // An argument may become optional.
  const required = (fact) => /^(argument .*) requires \[(.*)\]$/.exec(fact)?.slice(1) ?? [];
  const isLoosened = (fact) => {
    const [path, names] = required(fact);
    const now = path && current.map(required).find(([other]) => other === path)?.[1];
    if (now !== undefined) return (now.match(/\w+/g) ?? []).every((name) => names.split(', ').includes(name));
    return fact.startsWith('command ') && facts.has(fact.replaceAll(/<(.*?)>/g, '[$1]'));
  };
  return released.filter((fact) => !facts.has(fact) && !isNullInEither(fact) && !isLoosened(fact));
}
