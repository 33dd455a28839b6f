// Muster's promises, checked against what really happens in the world after every step.
import { runOf } from '../../../src/core/agent/agent.ts';
import { errorOf, isInTransition, shownState } from '../../../src/core/agent/state.ts';
import { BoardWatch } from './board.ts';
import { LandingWatch } from './landings.ts';
import { Pauses } from './pauses.ts';

const TOKEN = /<text (\d+)>/;
const ENDS_PROCESS = /^(stop|clear_agent_conversation|delete_agent)$/;
const MAY_WAKE =
  /^(resume|send_message_to_agent|request_changes|start_new_agent_conversation|clear_agent_conversation)$/;

const MAY_OVERRULE = /^(stop|cancel_queued|clear_agent_conversation|delete_agent|delete_session)$/;

export class Promises {
  /** By number: whom each text is for, and what became of it. */
  texts = [];
  /** The names of the agents that a caller was told are deleted, or will be. */
  deleted = new Set();
  /** The names of the agents whose stop a caller was told of, and that no later call has woken. */
  #stopped = new Set();
  /** A fault has occurred that makes a delete fail for good, even one that was on record. */
  mayFailToDelete = false;
  /** By agent name: a caller's last message, which nobody has asked to stop the agent since. */
  awaited = new Map();
  #calls = new Set();
  #personLeft = new Set();
  #changed = new Set();
  #hasBoardChanged = false;
  #lastLines = new Map();

  constructor(world) {
    this.world = world;
    this.pauses = new Pauses(world, this.#calls);
    this.board = new BoardWatch(world);
    const on = (event, check) => world.on(event, (facts) => this.#guard(() => check(facts)));
    this.landings = new LandingWatch(world, this.board, on);
    on('daemon', ({ team: { changes } }) => {
      changes.subscribe((id) => this.#changed.add(id));
      changes.subscribeToSessions(() => (this.#hasBoardChanged = true));
    });
    on('started', (facts) => this.#started(facts));
    on('taken', (facts) => this.#taken(facts));
    on('turn_ended', (ending) => {
      for (const text of ending.texts) Object.assign(this.#textIn(text) ?? {}, { ending });
    });
    on('typed', ({ claude }) => claude.isExiting && this.#personLeft.add(claude.launch.name));
    on('rebooted', () => this.#personLeft.add('all'));
    on('ended', ({ claude }) => world.note(`${claude.launch.name}'s process ${claude.pid} ends`));
  }

  /** The daemon must not take a broken promise for a failure of its own call. */
  #guard(check) {
    try {
      check();
    } catch (error) {
      this.world.defects.push(error);
    }
  }

  newText(agentName) {
    return `<text ${this.texts.push({ agentName }) - 1}> for ${agentName}`;
  }

  #textIn(text) {
    return this.texts[TOKEN.exec(text)?.[1]];
  }

  called(operation, input) {
    const [act, name] = [input.action ?? operation, input.agent_name];
    const call = { act, name, input, process: this.world.claudes.find(({ launch }) => launch.name === name) };
    this.pauses.called(call);
    if (act === 'create_session') this.landings.session = input;
    if (act === 'merge_work') this.landings.wasMergeAsked = true;
    if (act === 'update_task') this.board.changedByCaller.add(input.task_id);
    for (const other of this.#calls) {
      if (other.name !== name) continue;
      other.isContested ||= MAY_WAKE.test(act);
      call.isContested ||= MAY_WAKE.test(other.act);
    }
    if (MAY_WAKE.test(act)) this.#stopped.delete(name);
    if (MAY_OVERRULE.test(act)) {
      if (name) this.awaited.delete(name);
      else this.awaited.clear();
    }
    for (const other of this.#calls) {
      other.mayBeOverruled ||= MAY_OVERRULE.test(act);
      call.mayBeOverruled ||= MAY_OVERRULE.test(other.act);
    }
    this.#calls.add(call);
    return call;
  }

  answered(call, outcome) {
    const { act, name, input, process } = call;
    const { success } = outcome;
    const error = success ? '' : outcome.error;
    this.#calls.delete(call);
    if (error.includes('failed unexpectedly')) throw new Error(`${act}: ${error}`);
    if (success && ENDS_PROCESS.test(act) && process && !process.exit)
      throw new Error(`${act} succeeded, and ${name}'s process ${process.pid} still runs`);
    if (act === 'stop' && outcome.error_type === 'ResourceError' && !call.isContested)
      throw new Error(`A stop was refused: ${error}`);
    // A stop on a full disk lives in the daemon's memory only.
    const isOnRecord = success && !outcome.system_warnings;
    if (isOnRecord) this.pauses.recorded(call);
    if (act === 'stop' && isOnRecord && !call.isContested) this.#stopped.add(name);
    const isPostponed = error.includes('This is recorded') && !this.mayFailToDelete;
    if (act === 'delete_agent' && (success || isPostponed)) this.deleted.add(name);
    if (act !== 'send_message_to_agent') return;
    const text = this.#textIn(input.message);
    if (text.id && outcome.message_id && text.id !== outcome.message_id)
      throw new Error(`${input.message} has two ids`);
    text.id ??= outcome.message_id;
    if (success && !input.idempotency_key && !call.mayBeOverruled) this.awaited.set(name, text);
  }

  /** Whether the agent can have been stopped by anything but a call. */
  mayHaveBeenEnded(name) {
    return (
      this.#personLeft.has(name) ||
      this.#personLeft.has('all') ||
      this.world.settings.park_after_minutes ||
      this.mayFailToDelete
    );
  }

  #recordOf(name) {
    return this.world.daemon?.team.store.agents.named(name);
  }

  #started({ claude, replaces }) {
    const { name } = claude.launch;
    this.world.note(`${name}'s process ${claude.pid} starts`);
    if (replaces) throw new Error(`${name} was launched over its running process ${replaces.pid}`);
    if (this.#stopped.has(name)) throw new Error(`${name} was stopped, and nobody asked for it again`);
    if (this.deleted.has(name) && !this.#recordOf(name)) throw new Error(`${name} was deleted, and runs again`);
  }

  #taken({ claude, text, isFromMuster }) {
    const { name } = claude.launch;
    this.world.note(`${name} takes ${JSON.stringify(text.slice(-60))}`);
    if (!isFromMuster) return;
    if (this.pauses.mustHold(name)) throw new Error(`${name} is paused, and was given a message`);
    const known = this.#textIn(text);
    if (!known) return;
    if (known.agentName !== name || !text.endsWith(`for ${name}`)) throw new Error(`${name} got ${text}`);
    if (known.takenBy) throw new Error(`${text} was delivered twice`);
    known.takenBy = claude;
  }

  checkStep() {
    const { daemon } = this.world;
    if (!daemon) return;
    for (const id of this.#changed) {
      const agent = daemon.team.store.agents.get(id);
      if (agent) this.#checkStatus(agent);
      else if (this.world.claudeOf(id)) throw new Error(`${String(id)} is deleted, and its process runs`);
    }
    this.#changed.clear();
    if (this.#hasBoardChanged) this.board.check(daemon.team.store);
    this.#hasBoardChanged = false;
  }

  #checkStatus(agent) {
    const { name, wanted, seen } = agent;
    const { status, activity } = shownState(agent);
    const claude = this.world.claudeOf(agent.id);
    const line = `${name} is ${activity ?? status} (wanted ${wanted.type}, seen ${seen.phase})`;
    if (this.#lastLines.get(name) !== line) this.world.note(line);
    this.#lastLines.set(name, line);
    if (this.deleted.has(name) && wanted.type !== 'deleted' && !this.mayFailToDelete)
      throw new Error(`${name} was deleted, and is back`);
    if (claude && /STOPPED|CLEARED/.test(status)) throw new Error(`${name} is ${status}, and its process runs`);
    if (claude && status === 'ERROR' && !isInTransition(agent))
      throw new Error(`${name} runs, with: ${errorOf(agent) ?? ''}`);
    const hasMessage =
      claude?.launch.runId === runOf(agent)?.id && claude?.turn?.texts.some((text) => this.#textIn(text));
    if (activity === 'idle' && hasMessage) throw new Error(`${name} is idle, and is working on a message`);
  }
}
