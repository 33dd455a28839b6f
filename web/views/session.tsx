import { boardLink } from '../lib/route.ts';
import type { SessionState, TeamState } from '../lib/team.ts';
import { dollars, Fact, Gauge } from '../parts/basics.tsx';
import { Progress } from '../parts/tasks.tsx';
import { Code } from '../parts/text.tsx';
import { NewAgent } from './agent-form.tsx';
import { DeleteSession, EditSession, SaveTeam } from './session-forms.tsx';

const Lines = ({ lines }: { lines: (string | null)[] | null }) =>
  lines?.some(Boolean) ? <Code text={lines.join('\n')} /> : <span class="quiet">None</span>;

export const Spent = ({ cost, budget }: { cost: number; budget: number | null }) =>
  budget === null ? (
    <>{dollars(cost)}</>
  ) : (
    <>
      {dollars(cost)} of {dollars(budget)} <Gauge percent={Math.min(100, (100 * cost) / budget)} />
    </>
  );

export const SessionPage = ({ team, session }: { team: TeamState; session: SessionState }) => (
  <div class="stack">
    <header class="title">
      <h1 class="grow">{session.session_name}</h1>
      <div class="buttons">
        <EditSession session={session} />
        <NewAgent team={team} session={session} />
        <SaveTeam session={session} />
        <DeleteSession session={session} />
      </div>
    </header>
    <dl class="card settings">
      <Fact name="Folder">{session.host ? `${session.host}:${session.root_path}` : session.root_path}</Fact>
      <Fact name="Goal">{session.goal}</Fact>
      <Fact name="Tasks">
        <Progress counts={session.task_counts} /> <a href={boardLink(session.session_id)}>See the board</a>
      </Fact>
      <Fact name="Cost">
        <Spent cost={session.cost_usd} budget={session.budget_usd} />
      </Fact>
      <Fact name="Security level">
        {session.security_level.toLowerCase().replace(/^./, (letter) => letter.toUpperCase())}
      </Fact>
    </dl>
    <h2>Landing</h2>
    <dl class="card settings">
      <Fact name="Finished work">{session.auto_merge ? 'Lands by itself' : 'Waits for you'}</Fact>
      <Fact name="Reviewer agents">{session.require_review ? 'Must approve' : 'Need not approve'}</Fact>
      <Fact name="Work lands">{session.landing === 'local' ? 'On the local branch' : 'By pull request'}</Fact>
      <Fact name="Setup command">
        <Lines lines={[session.setup_command]} />
      </Fact>
      <Fact name="Set up again when these change">
        {session.setup_inputs && <Lines lines={session.setup_inputs} />}
      </Fact>
      <Fact name="Check command">
        <Lines lines={[session.check_command]} />
      </Fact>
    </dl>
    <h2>Rules</h2>
    <dl class="card settings">
      <Fact name="Allowed tools">
        <Lines lines={session.allowed_tools} />
      </Fact>
      <Fact name="Forbidden tools">
        <Lines lines={session.disallowed_tools} />
      </Fact>
    </dl>
  </div>
);
