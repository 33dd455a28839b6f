import { describe, expect, test } from 'vitest';
import { newRun } from '../../src/core/agent/run.ts';
import { PROBE_QUESTION } from '../../src/programs/claude/headless/input.ts';
import { bash, gate, overloaded, say } from '../support/model.ts';
import { newId } from '../support/records.ts';
import { claudeInTerminal, headlessClaude, simulated } from './subjects.ts';

/** A daemon's side of the link that only records reports, and offers the commands and answers that a test gives it. */
function recordingLink(agent) {
  const link = { reports: [], offered: [], answers: new Map(), isAway: false, wakers: new Set() };
  const until = async (probe) => {
    while (!probe()) await new Promise((resolve) => link.wakers.add(resolve));
    return probe();
  };
  const lastSeq = new Map();
  return Object.assign(link, {
    wake() {
      for (const wake of link.wakers) wake();
      link.wakers.clear();
    },
    report({ runId }, translate) {
      if (link.isAway) throw new Error('The daemon is away');
      const news = translate(agent).filter(({ seq }) => seq > (lastSeq.get(runId) ?? 0));
      link.reports.push(...news);
      if (news.length > 0) lastSeq.set(runId, news.at(-1).seq);
      return lastSeq.get(runId) ?? 0;
    },
    commands: (_, known) => until(() => link.offered.some(({ id }) => !known.includes(id)) && link.offered),
    answered: (_, requestId) => until(() => link.answers.get(requestId)),
    ownerOf: () => ({ name: null }),
  });
}

describe.each([
  ['Claude Code in a terminal', claudeInTerminal],
  ['Claude Code, headless', headlessClaude],
  ['the simulation', simulated],
])('%s', (_, subject) => {
  async function agentAt() {
    const agent = { id: newId('agent'), options: {}, workingDirectory: '/', inbox: [], seen: { phase: 'absent' } };
    const link = recordingLink(agent);
    const site = await subject({ programLink: link });
    const { program, place, wait, until } = site;
    let read = 0;
    return {
      ...site,
      agent,
      link,
      launch: async (resumeId = null) => {
        const runId = crypto.randomUUID();
        const basics = { agentId: agent.id, name: 'Agent_1', runId, workingDirectory: site.project, port: 21_000 };
        const role = {
          level: 'MEDIUM',
          config: { permission_mode: 'manual' },
          systemPrompt: 'Work.',
          setupCommand: null,
        };
        const { command } = await wait(program.prepare({ ...basics, ...role, resumeId }));
        await wait(place.start(agent.id, command, { reuse: resumeId !== null }));
        agent.seen = { phase: 'starting', run: newRun(runId, 0) };
        // Its end is a rejection if the agent is stopped first.
        program.connect(agent.id, runId).catch(() => {});
        return runId;
      },
      /** Every poll gets all the commands so far, so each is offered many times. */
      offer: (command) => {
        const id = newId('cmd');
        link.offered.push({ id, ...command });
        link.wake();
        return id;
      },
      /** The next report of this type. */
      next: async (type) => {
        const found = () => link.reports.findIndex((report, index) => index >= read && report.type === type);
        await until(() => expect(found()).toBeGreaterThanOrEqual(0));
        read = found() + 1;
        return link.reports[read - 1];
      },
    };
  }
  const submit = (text) => ({ type: 'submit', text, steer: false, framed: false });

  test('it takes each message once, and reports its turn, its requests and how it ends', async () => {
    const { launch, offer, next, link, model, wait, agent, program, pressEscape } = await agentAt();
    await launch();
    await next('hello');

    const asking = model.cue(bash('touch made'), say('Done.'));
    const commandId = offer(submit(asking));
    expect(await next('taken')).toMatchObject({ prompts: [{ commandId }], isUnasked: false });
    const { requestId, subject: asked } = await next('request_opened');
    expect(asked).toMatchObject({ kind: 'permission', tool: 'Bash', input: { command: 'touch made' } });
    link.answers.set(requestId, { subject: asked, answer: { type: 'allow', remember: false }, settled: null });
    link.wake();
    expect(await next('request_closed')).toMatchObject({ requestId, answered: true });
    expect((await next('turn_ended')).end).toEqual({ outcome: 'answered', answer: 'Done.' });

    const failing = model.cue(overloaded);
    offer(submit(failing));
    expect((await next('turn_ended')).end).toMatchObject({ outcome: 'failed', holdReason: 'outage' });
    const probe = offer({ type: 'probe' });
    expect(await next('command_done')).toMatchObject({ commandId: probe, error: null });

    const turns = () => model.prompts().filter((prompt) => prompt !== PROBE_QUESTION);
    const [interrupted, escaped] = [gate(), gate()];
    const long = [model.cue(interrupted), model.cue(escaped)];
    offer(submit(long[0]));
    await wait(interrupted.reached);
    const interrupt = offer({ type: 'interrupt' });
    expect((await next('turn_ended')).end.outcome).toBe('interrupted');
    expect(await next('command_done')).toMatchObject({ commandId: interrupt, error: null });
    expect(turns()).toEqual([asking, failing, long[0]]);
    if (!program.isInteractive) return;

    offer(submit(long[1]));
    await wait(escaped.reached);
    await pressEscape(agent.id);
    await next('paused');
    expect((await next('turn_ended')).end.outcome).toBe('interrupted');
    const refused = offer(submit('after the Esc'));
    expect(await next('refused')).toMatchObject({ commandId: refused, paused: true });
    expect(turns()).toEqual([asking, failing, ...long]);
  });

  test('it asks for trust before it reports, leaves what it could not send, and resumes its conversation', async () => {
    const { launch, offer, next, link, model, wait, until, agent, program, place, distrust, pass } = await agentAt();
    await distrust();
    let runId = await launch();
    const readStartup = () => wait(program.readStartup(agent.id));
    await until(async () => expect(await readStartup()).toMatchObject({ kind: 'dialog', hasOptions: true }));
    // A new dialog may be half drawn and ignores keys for a moment, which the engine waits out too.
    await pass(1000);
    const { request } = await readStartup();
    const enter = (text) => {
      const label = request.subject.options.find((option) => option.startsWith('Yes'));
      const shown = { ...request, subject: { ...request.subject, text }, agentId: agent.id, openedAt: 0 };
      return wait(program.enterAnswer(runId, shown, { type: 'option', label }));
    };
    expect([await enter('Another dialog'), link.reports]).toEqual([false, []]);
    expect(await enter(request.subject.text)).toBe(true);
    // What asked may be a step before the program, which then makes way for it.
    const hasMadeWay = async () => (await wait(place.observe())).get(agent.id).exit !== null;
    await until(async () => expect(link.reports.length > 0 || (await hasMadeWay())).toBe(true));
    if (await hasMadeWay()) {
      expect(await wait(program.explainExit(agent.id))).toMatchObject({ cause: 'made_way' });
      runId = await launch();
    }
    const { conversationId, transcriptPath } = await next('hello');

    const reply = gate(say('Kept.'));
    offer(submit(model.cue(reply)));
    await next('taken');
    link.isAway = true;
    reply.open();
    const unsent = async () => (await wait(program.unsentReports(agent)))?.reports ?? [];
    const ended = expect.objectContaining({ type: 'turn_ended', end: { outcome: 'answered', answer: 'Kept.' } });
    await until(async () => expect(await unsent()).toContainEqual(ended));
    await wait(place.stop(agent.id));
    expect(await wait(program.unsentReports(agent))).toMatchObject({ runId });
    expect(await unsent()).toContainEqual(expect.objectContaining({ type: 'exiting', byPerson: false }));

    Object.assign(link, { isAway: false, offered: [] });
    expect([await wait(program.canResume(transcriptPath)), await wait(program.canResume('/no'))]).toEqual([
      true,
      false,
    ]);
    await launch(conversationId);
    expect(await next('hello')).toMatchObject({ conversationId });
  });
});
