import type { ProgramOptions } from '../../src/core/agent/options.ts';
import type { Session } from '../../src/core/session.ts';
import type { Priority } from '../../src/core/task/task.ts';
import { call } from '../lib/api.ts';
import type { SessionState } from '../lib/team.ts';
import { Check, DialogButton, Field, type Fields } from '../parts/dialog.tsx';

export function NewSession({ hosts, kind }: { hosts: string[]; kind?: 'primary' }) {
  const submit = (fields: Fields) =>
    call('create_session', {
      root_path: fields.text('folder') ?? '',
      session_name: fields.text('name'),
      host: fields.text('host'),
      security_level: fields.text('level') as Session['securityLevel'],
      setup_command: fields.text('setup'),
      check_command: fields.text('check'),
      auto_merge: fields.isChecked('auto-merge'),
    });
  return (
    <DialogButton label="New session" kind={kind} title="New session" confirm="Create session" submit={submit}>
      {hosts.length > 0 && (
        <Field label="Machine">
          <select name="host">
            <option value="">This one</option>
            {hosts.map((host) => (
              <option key={host}>{host}</option>
            ))}
          </select>
        </Field>
      )}
      <Field label="Project folder">
        <input name="folder" required placeholder="~/code/shop" spellcheck={false} />
      </Field>
      <Field label="Name" hint="optional">
        <input name="name" placeholder="The folder’s name" />
      </Field>
      <Field label="Security level">
        <select name="level">
          <option value="MEDIUM">Medium: your own Claude Code permissions</option>
          <option value="HIGH">High: a sandbox without network</option>
          <option value="MAXIMUM">Maximum: no shell or web</option>
          <option value="LOW">Low: permissions may be bypassed</option>
        </select>
      </Field>
      <Field label="Setup command" hint="optional, readies a new worktree">
        <input name="setup" placeholder="npm ci" spellcheck={false} />
      </Field>
      <Field label="Check command" hint="optional, must pass before a merge">
        <input name="check" placeholder="npm test" spellcheck={false} />
      </Field>
      <Check name="auto-merge">Merge completed tasks without my review</Check>
    </DialogButton>
  );
}

export function NewAgent({ session }: { session: SessionState }) {
  const submit = (fields: Fields) =>
    call('create_agent', {
      session_id: session.session_id,
      specialization: fields.text('focus'),
      claude_config: {
        model: fields.text('model'),
        permission_mode: fields.text('mode') as ProgramOptions['permission_mode'],
      },
      budget_usd: fields.text('budget') ? Number(fields.text('budget')) : undefined,
      worktree: fields.isChecked('worktree'),
      take_tasks: fields.isChecked('tasks'),
    });
  return (
    <DialogButton
      label="New agent"
      title={`New agent in ${session.session_name}`}
      confirm="Start agent"
      submit={submit}
    >
      <Field label="Focus" hint="optional">
        <input name="focus" placeholder="Database migrations" />
      </Field>
      <Field label="Permissions">
        <select name="mode">
          <option value="">The session’s default</option>
          <option value="manual">Ask before acting</option>
          <option value="acceptEdits">Accept edits</option>
          <option value="plan">Plan first</option>
          <option value="auto">Auto</option>
        </select>
      </Field>
      <Field label="Model" hint="optional">
        <input name="model" placeholder="Claude Code’s default" />
      </Field>
      <Field label="Budget in dollars" hint="optional">
        <input name="budget" type="number" min="0.01" step="0.01" />
      </Field>
      <Check name="worktree">Give it a git branch and folder of its own</Check>
      <Check name="tasks">Give it tasks from the board when it is idle</Check>
    </DialogButton>
  );
}

export function NewTask({ session }: { session: SessionState }) {
  const submit = (fields: Fields) => {
    const task = {
      title: fields.text('title') ?? '',
      description: fields.text('description'),
      priority: fields.text('priority') as Priority,
      depends_on: fields
        .text('after')
        ?.split(/[\s,]+/)
        .filter(Boolean),
    };
    return call('add_tasks', { session_id: session.session_id, tasks: [task] });
  };
  return (
    <DialogButton label="New task" title={`New task in ${session.session_name}`} confirm="Add task" submit={submit}>
      <Field label="Title">
        <input name="title" required />
      </Field>
      <Field label="Description" hint="optional">
        <textarea name="description" rows={4} />
      </Field>
      <Field label="Priority">
        <select name="priority">
          <option value="MEDIUM">Medium</option>
          <option value="HIGH">High</option>
          <option value="LOW">Low</option>
        </select>
      </Field>
      <Field label="Depends on" hint="optional">
        <input name="after" placeholder="TASK_1, TASK_2" />
      </Field>
    </DialogButton>
  );
}

export function DeleteSession({ session }: { session: SessionState }) {
  const submit = (fields: Fields) =>
    call('delete_session', { session_id: session.session_id, force: fields.isChecked('force') });
  return (
    <DialogButton
      label="Delete"
      kind="plain"
      title={`Delete ${session.session_name}?`}
      confirm="Delete session"
      destructive
      submit={submit}
    >
      <p>Its agents end and its task board is removed. The project folder stays as it is.</p>
      <Check name="force">Even if agents are working. Unmerged work is kept on branches</Check>
    </DialogButton>
  );
}
