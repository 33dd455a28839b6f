import type { ProgramOptions } from '../../src/core/agent/options.ts';
import { call } from '../lib/api.ts';
import type { SessionState, TeamState } from '../lib/team.ts';
import { Check, Choice, DialogButton, Dollars, Field, type Fields } from '../parts/dialog.tsx';

const MODES = {
  '': 'Default',
  manual: 'Ask before acting',
  acceptEdits: 'Accept edits',
  plan: 'Plan first',
  auto: 'Auto',
};

export function NewAgent({ team, session }: { team: TeamState; session: SessionState }) {
  const places = [...team.hosts, ...team.clusters];
  // A box that is not ticked leaves the choice to the role.
  const submit = (fields: Fields) =>
    call('create_agent', {
      session_id: session.session_id,
      role: fields.text('role'),
      host: fields.text('host'),
      count: fields.number('count'),
      specialization: fields.text('focus'),
      claude_config: {
        model: fields.text('model'),
        permission_mode: fields.text('mode') as ProgramOptions['permission_mode'],
      },
      budget_usd: fields.number('budget'),
      ...Object.fromEntries(fields.checkedAfter('also ').map((name) => [name, true])),
    });
  return (
    <DialogButton
      label="New agent"
      title={`New agent in ${session.session_name}`}
      confirm="Start agent"
      wide
      submit={submit}
    >
      <div class="pair">
        <Choice
          label="Role"
          name="role"
          options={{ '': 'None', ...Object.fromEntries(team.roles.map((role) => [role, role])) }}
        />
        {places.length > 0 && (
          <Choice
            label="Machine"
            name="host"
            options={{ '': 'As its role or session has', ...Object.fromEntries(places.map((name) => [name, name])) }}
          />
        )}
        <Field label="How many">
          <input name="count" type="number" min="1" max="100" defaultValue="1" />
        </Field>
        <Field label="Focus" hint="optional">
          <input name="focus" placeholder="Database migrations" />
        </Field>
        <Choice label="Permissions" name="mode" options={MODES} />
        <Field label="Model" hint="optional">
          <input name="model" placeholder="Claude Code’s default" />
        </Field>
        <Dollars label="Budget in dollars" hint="optional" />
      </div>
      <small>Besides what its role gives it:</small>
      <Check name="also worktree">A git branch and folder of its own</Check>
      <Check name="also take_tasks">Tasks from the board when it is idle</Check>
      <Check name="also take_reviews">Other agents’ work to review</Check>
      <Check name="also fresh_context">A new conversation for each task</Check>
      <Check name="also headless">No tab (headless), which Anthropic may bill apart from a subscription</Check>
    </DialogButton>
  );
}
