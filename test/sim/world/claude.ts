import { QUIET } from '../../../src/core/agent/run.ts';
import { Bridge } from './bridge.ts';
import { errorKindOf, Turn } from './turn.ts';

export const TRUST_DIALOG = { text: 'Do you trust this folder?', options: ['Yes, I trust this folder', 'No, exit'] };
const FLUSH_MS = 500;

/** One process of Claude Code with the bridge in it, and what the person at its tab can do. */
export class Claude {
  exit = null;
  output = '';
  bridge = null;
  turn = null;
  dialog = null;
  isPaused = false;
  isExiting = false;
  isFrozen = false;
  isInAgentView = false;
  takesNothing = false;
  asksForTrust = false;
  hasDraft = false;
  /** A hook of the user's takes up all the time that an exit allows, so the mod never learns who ended it. */
  hasSlowExit = false;
  subagents = [];
  thawed = null;
  #thaw = () => {};
  /** Prompts that were accepted, and that no turn has taken yet. */
  #queue = [];

  constructor(world, host, launch) {
    Object.assign(this, { world, host, launch, pid: ++world.lastPid });
    this.conversationId = launch.resumeId ?? `conversation-${this.pid}`;
  }

  get transcriptPath() {
    return `/transcripts/${this.launch.workingDirectory.replaceAll('/', '-')}/${this.conversationId}`;
  }

  async boot() {
    const { time, random, faults } = this.world;
    await time.sleep(200 + random.delay(3000));
    if (this.exit) return;
    if (random.chance(faults.badStarts)) return this.kill({ code: 1, signal: null }, 'It could not start.');
    this.asksForTrust = !this.host.trustsProject;
    if (!this.asksForTrust) this.loadMod();
  }

  /** A copy that is loaded again remembers nothing, and the turn that it was following is lost to it. */
  loadMod() {
    const instance = (this.bridge?.channel.sender.instance ?? 0) + 1;
    this.#dropWork();
    this.bridge = new Bridge(this, instance, (command) => void this.#obey(command));
    this.#report('hello');
  }

  #report(type) {
    this.bridge.emit({ type, conversationId: this.conversationId, transcriptPath: this.transcriptPath });
  }

  async #obey(command) {
    const { bridge } = this;
    if (this.isExiting || this.takesNothing) return;
    if (command.type === 'submit') return this.#submit(command);
    await bridge.pause(this.world.random.delay(100));
    const outcome = await this.#control(command.type);
    if (bridge === this.bridge && !this.exit)
      bridge.emit({ type: 'command_done', commandId: command.id, error: null, ...outcome });
  }

  async #control(type) {
    if (type === 'interrupt') {
      this.#startNext();
      if (this.subagents.splice(0).length > 0) this.#reportLive();
      return this.turn?.end({ outcome: 'interrupted', answer: '' });
    }
    if (type === 'confirm_idle') return this.hasDraft || this.turn ? { error: 'It is in use' } : {};
    const errorKind = errorKindOf(await this.world.model.answerErrand({ prompt: type, tools: [] }));
    return errorKind ? { error: errorKind, errorKind } : {};
  }

  #submit({ id: commandId, text, steer }) {
    if (this.isPaused) return this.bridge.emit({ type: 'refused', commandId, reason: 'it was stopped', paused: true });
    if (steer && this.turn) return this.turn.take({ commandId }, text);
    this.#queue.push({ prompt: { commandId }, text });
    void this.bridge.pause(this.world.random.delay(300)).then(() => this.#startNext());
  }

  #startNext() {
    if (this.turn || this.isExiting || this.#queue.length === 0) return;
    const { prompt, text } = this.#queue.shift();
    this.turn = new Turn(this, () => {
      this.turn = null;
      this.#startNext();
    });
    this.turn.take(prompt, text);
    void this.turn.run();
  }

  #dropWork() {
    this.turn?.abandon();
    this.turn = null;
    this.#queue = [];
    this.subagents = [];
    this.bridge?.unload();
  }

  #reportLive() {
    const { dialog, subagents } = this;
    const shown = dialog && { dialog: dialog.text, dialogAsks: Boolean(dialog.options) };
    const state = { ...QUIET, busy: subagents.length > 0, backgroundTasks: [...subagents], ...shown };
    this.bridge.emit({ type: 'live', state });
  }

  /** It works in the background until it is interrupted. */
  startSubagent(description) {
    this.subagents.push({ id: this.world.random.uuid(), type: 'subagent', description });
    this.#reportLive();
  }

  get #takesKeys() {
    return this.bridge !== null && !this.exit && !this.isExiting && !this.isFrozen;
  }

  /** The person sends a prompt. */
  enter(text) {
    if (!this.#takesKeys || this.dialog) return;
    this.isPaused = this.hasDraft = false;
    this.bridge.emit({ type: 'person_typed' });
    this.world.emit('typed', { claude: this });
    this.prompt({ source: 'person', text });
  }

  /** A prompt that is not Muster's. */
  prompt(prompt) {
    this.#queue.push({ prompt, text: prompt.text });
    this.#startNext();
  }

  /** Esc in a turn ends it and pauses the agent. At a permission prompt it only refuses. */
  pressEscape() {
    if (!this.#takesKeys) return;
    if (this.dialog) return this.closeDialog();
    if (!this.turn) return;
    if (!this.turn.request) {
      this.isPaused = true;
      for (const { prompt } of this.#queue.splice(0)) if (prompt.commandId) this.#submit({ id: prompt.commandId });
      this.world.emit('paused', { claude: this, bridge: this.bridge, seq: this.bridge.emit({ type: 'paused' }) });
    }
    this.turn.end({ outcome: 'interrupted', answer: '' });
  }

  /** With `options`, Claude Code asks something. Without, the person has opened a panel such as /config. */
  openDialog(dialog) {
    if (!this.#takesKeys) return;
    this.dialog = dialog;
    this.#reportLive();
  }

  closeDialog() {
    if (!this.#takesKeys || !this.dialog) return;
    this.dialog = null;
    this.#reportLive();
  }

  /** False if the screen does not show that text. */
  choose(text, label) {
    if (this.dialog?.text === text) this.closeDialog();
    else if (!this.asksForTrust || text !== TRUST_DIALOG.text || this.exit) return false;
    else if (label.startsWith('No')) this.kill({ code: 1, signal: null });
    else {
      this.asksForTrust = false;
      this.host.trustsProject = true;
      this.loadMod();
    }
    return true;
  }

  /** The person's /clear, or their /resume of that conversation. */
  switchConversation(conversationId = `conversation-${++this.world.lastPid}`) {
    if (!this.#takesKeys || this.turn || this.#queue.length > 0) return;
    this.conversationId = conversationId;
    this.#report('conversation');
  }

  /** /exit, or SIGTERM. */
  async leave({ byPerson }) {
    if (this.exit || this.isExiting || this.isFrozen || (byPerson && !this.bridge)) return;
    const { time, random } = this.world;
    this.isExiting = true;
    if (this.bridge) {
      const heldCommandIds = this.#queue.flatMap(({ prompt }) => prompt.commandId ?? []);
      this.turn?.abandon();
      this.bridge.emit({ type: 'exiting', byPerson: this.hasSlowExit ? null : byPerson, heldCommandIds });
      if (byPerson) this.world.emit('typed', { claude: this });
      await this.bridge.channel.leaveUnsent();
      await Promise.race([this.bridge.channel.flush(), time.sleep(FLUSH_MS)]);
    }
    await time.sleep(random.delay(1000));
    this.kill({ code: byPerson ? 0 : 143, signal: null });
  }

  kill(exit = { code: null, signal: '9' }, output = '') {
    if (this.exit) return;
    Object.assign(this, { exit, output });
    this.#dropWork();
    this.world.emit('ended', { claude: this });
  }

  /** SIGSTOP. */
  freeze() {
    this.isFrozen = true;
    this.thawed ??= new Promise((resolve) => (this.#thaw = resolve));
  }

  thaw() {
    this.isFrozen = false;
    this.thawed = null;
    this.#thaw();
  }
}
