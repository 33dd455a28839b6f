const TEAM_TOOL = 'mcp__muster-team__';
const ERROR_KINDS = { 401: 'authentication_failed', 429: 'rate_limit', 529: 'overloaded' };
/** What each request to the model costs. It is a power of two, so that sums are exact. */
export const REQUEST_USD = 1 / 64;

/** Claude Code's name for the error that this reply of the model is, if it is one. */
export function errorKindOf({ drop, status }) {
  if (!drop && !status) return undefined;
  return ERROR_KINDS[status] ?? (drop || status >= 500 ? 'server_error' : 'invalid_request');
}

/** One turn of a simulated Claude Code: it asks the scripted model, and uses the tools that the model names. */
export class Turn {
  texts = [];
  /** The open permission request. `decide` answers it as the person does. */
  request = null;
  #isOver = false;
  #step = 0;
  #toolResults = [];

  constructor(claude, onEnd) {
    Object.assign(this, { claude, onEnd, world: claude.world, bridge: claude.bridge });
  }

  take(prompt, text) {
    const { claude } = this;
    const { transcripts } = claude.host;
    transcripts.set(claude.transcriptPath, [...(transcripts.get(claude.transcriptPath) ?? []), text]);
    this.texts.push(text);
    this.#step = 0;
    this.bridge.emit({ type: 'taken', prompts: [prompt] });
    this.world.emit('taken', { claude, text, isFromMuster: 'commandId' in prompt });
  }

  async run() {
    const { claude, world, bridge } = this;
    while (!this.#isOver) {
      const asked = this.texts.length;
      const reply = await world.model.answerTurn({
        prompt: this.texts.at(-1),
        step: this.#step++,
        system: claude.launch.systemPrompt,
        history: JSON.stringify(claude.host.transcripts.get(claude.transcriptPath)),
        toolResults: this.#toolResults.splice(0),
        model: claude.launch.config.model,
        claude,
      });
      await bridge.pause(10 + world.random.delay(world.faults.thinkingMs));
      if (this.#isOver) return;
      const errorKind = errorKindOf(reply);
      if (errorKind) return this.#fail(reply, errorKind);
      bridge.emit({ type: 'usage', addedUsd: REQUEST_USD, contextPercent: 1, limitResetsAt: null });
      if (reply.use) for (const { tool, input } of reply.use) this.#toolResults.push(await this.#use(tool, input));
      else if (this.texts.length === asked) this.end({ outcome: 'answered', answer: reply.say });
    }
  }

  end(end) {
    if (this.#isOver) return;
    this.#closeRequest(false);
    this.#isOver = true;
    const { claude, texts, bridge } = this;
    this.world.emit('turn_ended', { claude, texts, end, bridge, seq: bridge.emit({ type: 'turn_ended', end }) });
    this.onEnd();
  }

  abandon() {
    this.#isOver = true;
    this.request = null;
  }

  #fail({ message = 'Connection error', headers = {} }, errorKind) {
    this.end({ outcome: 'failed', answer: '', error: `API Error: ${message}`, errorKind });
    const reset = headers['anthropic-ratelimit-unified-reset'];
    const limitResetsAt = reset ? new Date(reset * 1000).toISOString() : null;
    this.bridge.emit({ type: 'usage', addedUsd: 0, contextPercent: 1, limitResetsAt });
  }

  async #use(tool, input) {
    const { claude, bridge, world } = this;
    if (this.#isOver) return '';
    if (tool.startsWith(TEAM_TOOL)) {
      const call = { callId: world.random.uuid(), name: tool.slice(TEAM_TOOL.length), input };
      return (await bridge.ask('tool', call))?.text ?? '';
    }
    const decision = this.#isAllowed(tool) ? { behavior: 'allow' } : await this.#askLeave(tool, input);
    if (this.#isOver || decision?.behavior !== 'allow') return decision?.message ?? 'Refused.';
    if (tool === 'Write') {
      const edit = { file: input.file_path, content: input.content };
      claude.host.repository.write(claude.launch.workingDirectory, edit);
      world.emit('wrote', { claude, edit });
      bridge.emit({ type: 'file_used', path: input.file_path });
    }
    if (tool === 'Agent') claude.startSubagent(input.description);
    if (tool === 'Bash') claude.host.commands.push(input.command);
    for (const [, name] of input.command?.matchAll(/git merge ([\w/-]+)/g) ?? [])
      claude.host.repository.mergeInto(claude.launch.workingDirectory, name);
    return JSON.stringify(decision.updatedInput ?? 'Done.');
  }

  #isAllowed(tool) {
    const { permission_mode: mode, allowed_tools: allowed = [] } = this.claude.launch.config;
    return mode === 'bypassPermissions' || allowed.includes(tool) || (mode === 'acceptEdits' && tool === 'Write');
  }

  async #askLeave(tool, input) {
    const { bridge } = this;
    const requestId = `req_${this.world.random.uuid().slice(0, 12)}`;
    const inTab = new Promise((decide) => (this.request = { requestId, decide }));
    bridge.emit({ type: 'request_opened', requestId, tool, input, suggestions: [] });
    const isOpen = () => this.request?.requestId === requestId;
    const fromCaller = async () => {
      while (isOpen()) {
        const decision = (await bridge.ask('decision', { requestId }, isOpen))?.decision;
        if (decision) return { ...decision, isCallers: true };
        await bridge.pause(250);
      }
      return null;
    };
    const decision = await Promise.race([inTab, fromCaller()]);
    if (isOpen()) this.#closeRequest(decision?.isCallers === true);
    return decision;
  }

  #closeRequest(answered) {
    if (this.request) this.bridge.emit({ type: 'request_closed', requestId: this.request.requestId, answered });
    this.request = null;
  }
}
