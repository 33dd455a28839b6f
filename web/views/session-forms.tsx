import type { SessionSettings } from '../../src/core/arguments.ts';
import type { Session } from '../../src/core/session.ts';
import { counted } from '../../src/core/text.ts';
import { call } from '../lib/api.ts';
import { notify } from '../lib/notices.ts';
import { shell } from '../lib/shell.ts';
import type { SessionState, TeamState } from '../lib/team.ts';
import { Check, Choice, DialogButton, Dollars, Field, type Fields } from '../parts/dialog.tsx';
import { notifyOfDeletion } from './agent-controls.tsx';

const LEVELS = {
  MEDIUM: 'Medium: your own Claude Code permissions',
  HIGH: 'High: a sandbox without network',
  MAXIMUM: 'Maximum: no shell or web',
  LOW: 'Low: permissions may be bypassed',
};
/** For a new session, where a team may have its own. */
const UNSET = { '': 'Default, or the team’s' };

/** Only those that the user has edited, so that the rest stay as they are, or as the team has them. */
function editedSettings(fields: Fields): SessionSettings {
  const flag = (name: string) => (fields.text(name) ? fields.text(name) === 'true' : undefined);
  const all: SessionSettings = {
    goal: fields.text('goal') ?? '',
    setup_command: fields.text('setup_command') ?? '',
    check_command: fields.text('check_command') ?? '',
    setup_inputs: fields.lines('setup_inputs'),
    auto_merge: flag('auto_merge'),
    require_review: flag('require_review'),
    landing: fields.text('landing') as SessionSettings['landing'],
    allowed_tools: fields.lines('allowed_tools'),
    disallowed_tools: fields.lines('disallowed_tools'),
  };
  const edited = Object.entries(all).filter(([name]) => fields.isEdited(name));
  return { ...Object.fromEntries(edited), ...(fields.isEdited('budget') && { budget_usd: fields.number('budget') }) };
}

const Basics = ({ session }: { session?: SessionState }) => (
  <>
    <Field label="Goal" hint="agents are told it with each task">
      <textarea name="goal" rows={2} defaultValue={session?.goal ?? ''} />
    </Field>
    <div class="pair">
      <Field label="Setup command" hint="readies a worktree">
        <textarea
          name="setup_command"
          class="id"
          rows={1}
          placeholder="npm ci"
          spellcheck={false}
          defaultValue={session?.setup_command ?? ''}
        />
      </Field>
      <Field label="Check command" hint="must pass before a merge">
        <textarea
          name="check_command"
          class="id"
          rows={1}
          placeholder="npm test"
          spellcheck={false}
          defaultValue={session?.check_command ?? ''}
        />
      </Field>
    </div>
  </>
);

function MoreSettings({ session }: { session?: SessionState }) {
  const unset = session ? {} : UNSET;
  const list = (name: 'allowed_tools' | 'disallowed_tools' | 'setup_inputs', example: string) => (
    <textarea
      name={name}
      class="id"
      rows={name === 'setup_inputs' ? 1 : 3}
      placeholder={example}
      spellcheck={false}
      defaultValue={session?.[name]?.join('\n')}
    />
  );
  return (
    <div class="pair">
      <Choice
        label="Finished work"
        name="auto_merge"
        chosen={String(session?.auto_merge)}
        options={{ ...unset, false: 'Waits for me', true: 'Lands by itself' }}
      />
      <Choice
        label="Reviewer agents"
        name="require_review"
        chosen={String(session?.require_review)}
        options={{ ...unset, false: 'Need not approve', true: 'Must approve' }}
      />
      <Choice
        label="Work lands"
        name="landing"
        chosen={session?.landing}
        options={{ ...unset, local: 'On the local branch', pull_request: 'By pull request' }}
      />
      <Dollars label="Budget in dollars" hint="for all agents" amount={session?.budget_usd} />
      <Field label="Allowed tools" hint="one rule a line">
        {list('allowed_tools', 'Bash(npm test *)')}
      </Field>
      <Field label="Forbidden tools" hint="one rule a line">
        {list('disallowed_tools', 'Bash(git push *)')}
      </Field>
      <Field label="Set up again when these change">{list('setup_inputs', 'package-lock.json')}</Field>
    </div>
  );
}

export function NewSession({ team, kind }: { team: TeamState; kind?: 'primary' }) {
  const teams = team.teams.map(({ name, agents }) => {
    const members = Object.entries(agents).map(([role, count]) => counted(count, role));
    return [name, `${name}: ${members.join(', ') || 'no agents'}`] as const;
  });
  const submit = (fields: Fields) =>
    call('create_session', {
      root_path: fields.text('folder'),
      session_name: fields.text('name'),
      team: fields.text('team'),
      host: fields.text('host'),
      security_level: fields.text('level') as Session['securityLevel'] | undefined,
      ...editedSettings(fields),
    });
  return (
    <DialogButton label="New session" kind={kind} title="New session" confirm="Create session" wide submit={submit}>
      <div class="pair">
        <Field label="Project folder">
          <input name="folder" placeholder="~/code/shop" spellcheck={false} />
        </Field>
        <Field label="Name" hint="optional">
          <input name="name" placeholder="The folder’s name" />
        </Field>
        <Choice label="Team" name="team" options={{ '': 'None: I will add agents', ...Object.fromEntries(teams) }} />
        <Choice label="Security level" name="level" options={{ ...UNSET, ...LEVELS }} />
        {team.hosts.length > 0 && (
          <Choice
            label="Machine"
            name="host"
            options={{ '': 'This one', ...Object.fromEntries(team.hosts.map((host) => [host, host])) }}
          />
        )}
      </div>
      <Basics />
      <details>
        <summary>Landing, budget and rules</summary>
        <MoreSettings />
      </details>
    </DialogButton>
  );
}

export function EditSession({ session }: { session: SessionState }) {
  const submit = (fields: Fields) =>
    call('update_session', {
      session_id: session.session_id,
      ...(fields.isEdited('name') && { session_name: fields.text('name') }),
      ...editedSettings(fields),
      ...(fields.isEdited('budget') && !fields.text('budget') && { no_budget: true }),
    });
  return (
    <DialogButton
      label="Edit settings"
      kind="primary"
      title={`Settings of ${session.session_name}`}
      confirm="Save"
      wide
      submit={submit}
    >
      <Field label="Name">
        <input name="name" required defaultValue={session.session_name} />
      </Field>
      <Basics session={session} />
      <MoreSettings session={session} />
    </DialogButton>
  );
}

export function SaveTeam({ session }: { session: SessionState }) {
  const submit = async (fields: Fields) => {
    const name = fields.text('name') ?? '';
    await call('save_team', { session_id: session.session_id, name, force: fields.isChecked('force') });
    notify(`The team ${name} is saved. Choose it under “New session”.`);
  };
  return (
    <DialogButton
      label="Save as a team"
      title={`Save ${session.session_name} as a team`}
      confirm="Save team"
      submit={submit}
    >
      <p>Its settings and its agents’ roles go into config.json.</p>
      <Field label="Team name">
        <input name="name" required />
      </Field>
      <Check name="force">Replace a team of that name</Check>
    </DialogButton>
  );
}

export function DeleteSession({ session }: { session: SessionState }) {
  const submit = async (fields: Fields) => {
    const { kept } = await call('delete_session', { session_id: session.session_id, force: fields.isChecked('force') });
    notifyOfDeletion(session.session_name, kept.branches, kept.notes);
    shell.go('#/');
  };
  return (
    <DialogButton
      label="Delete"
      title={`Delete ${session.session_name}?`}
      confirm="Delete session"
      destructive
      submit={submit}
    >
      <p>Its agents end and its task board is removed. The project folder, the timeline and the audit log stay.</p>
      <Check name="force">Even if agents are working. Unmerged work is kept on branches</Check>
    </DialogButton>
  );
}
