import { toolDetail, textField, type Elicitation, type LiveState } from '../../../../bridge/wire.ts';
import { startOf } from '../../../core/text.ts';
import type { Line, Question } from './lines.ts';

const TASK_TYPES: Record<string, string> = { local_bash: 'shell', local_agent: 'subagent' };
const WAKING_TOOLS = new Set(['CronCreate', 'ScheduleWakeup']);
const DESCRIPTION_CHARACTERS = 200;

export const elicitationOf = (question: Question): Elicitation | null =>
  question.subtype === 'elicitation'
    ? {
        server: question.mcp_server_name,
        message: question.message,
        url: question.url,
        schema: question.requested_schema,
      }
    : null;

/** The tools, tasks and questions that a run has under way. */
export class Activity {
  /** By Claude Code's id for each. */
  readonly questions = new Map<string, Question>();
  retries = 0;
  /** Parking would lose them. The stream does not say when they are over. */
  mayHaveWakeUps = false;
  readonly #calls = new Map<string, { name: string; input: unknown; since: number; bySubagent: boolean }>();
  #tasks: LiveState['backgroundTasks'] = [];

  get hasSubagent(): boolean {
    return this.#tasks.some(({ type }) => type === 'subagent');
  }

  callsBegan({ message, parent_tool_use_id: parent }: Line<'assistant'>, since: number): void {
    for (const { type, id, name, input } of message.content) {
      if (type !== 'tool_use' || !id || !name) continue;
      this.#calls.set(id, { name, input, since, bySubagent: Boolean(parent) });
      this.mayHaveWakeUps ||= WAKING_TOOLS.has(name);
    }
  }

  /** Gives the files that those calls used. */
  callsEnded({ message }: Line<'user'>): string[] {
    return message.content.flatMap(({ tool_use_id: id = '', is_error: hasFailed }) => {
      const input = this.#calls.get(id)?.input;
      this.#calls.delete(id);
      return hasFailed ? [] : (textField(input, 'file_path') ?? textField(input, 'notebook_path') ?? []);
    });
  }

  tasksChanged(tasks: { task_id: string; task_type: string; description: string; ambient?: boolean }[]): void {
    this.#tasks = tasks
      .filter(({ ambient }) => !ambient)
      .map(({ task_id: id, task_type: type, description }) => ({
        id,
        type: TASK_TYPES[type] ?? type,
        description: startOf(description, DESCRIPTION_CHARACTERS),
      }));
  }

  turnEnded(): void {
    this.retries = 0;
    for (const [id, { bySubagent }] of this.#calls) if (!bySubagent || !this.hasSubagent) this.#calls.delete(id);
  }

  liveState({ busy }: { busy: boolean }): LiveState {
    const call = [...this.#calls.values()].findLast(({ bySubagent }) => !bySubagent);
    const elicitations = [...this.questions.values()].flatMap((question) => elicitationOf(question) ?? []);
    return {
      busy,
      dialog: null,
      ...(elicitations.length > 0 && { dialog: 'elicitation', dialogAsks: true, elicitations }),
      ...(this.retries > 0 && { retries: this.retries }),
      tool: call ? { name: call.name, detail: toolDetail(call.input), since: call.since } : null,
      backgroundTasks: this.#tasks,
    };
  }
}
