import { useMemo } from 'preact/hooks';
import type { Question } from '../../src/core/agent/request.ts';
import type { InputOf } from '../../src/operations/catalog.ts';
import { call } from '../lib/api.ts';
import { saveDraft, useDraft } from '../lib/drafts.ts';
import { useAction, type Action } from '../lib/hooks.ts';
import { agentLink } from '../lib/route.ts';
import type { WholeRequest } from '../lib/team.ts';
import { ActionButton, Problem } from '../parts/basics.tsx';
import { Markdown } from '../parts/markdown.tsx';
import { Scroller } from '../parts/scroller.tsx';
import { Code, Visible } from '../parts/text.tsx';
import { ToolInput } from './tool-input.tsx';

interface Answering {
  request: WholeRequest;
  action: Action;
  respond: (reply: Omit<InputOf<'respond_to_request'>, 'request_id'>) => Promise<unknown>;
}

const TOOL_HEADLINES: Record<string, string> = {
  Bash: 'wants to run a command',
  Edit: 'wants to edit a file',
  Write: 'wants to write a file',
};

export function headlineOf(request: WholeRequest): string {
  if (request.kind === 'permission') return TOOL_HEADLINES[request.tool_name] ?? `wants to use ${request.tool_name}`;
  return { question: 'has a question', plan: 'proposes a plan', dialog: 'is waiting at a dialog' }[request.kind];
}

function Decision({ request, action, respond }: Answering) {
  const [remark, setRemark] = useDraft(request.request_id, '');
  const isPlan = request.kind === 'plan';
  const answer = (reply: Parameters<typeof respond>[0]) => () =>
    respond({ ...reply, reason: remark.trim() || undefined });
  const [grants, rules] = [request.grants.join('; '), request.session_rules.join('; ')];
  const remember = { decision: 'allow', remember: true } as const;
  return (
    <>
      <div class="buttons">
        <ActionButton action={action} kind="primary" work={answer({ decision: 'allow' })}>
          {isPlan ? 'Approve plan' : 'Allow'}
        </ActionButton>
        {!isPlan && (
          <ActionButton action={action} work={answer(remember)}>
            Allow and remember
          </ActionButton>
        )}
        {!isPlan && request.session_rules.length > 0 && (
          <ActionButton action={action} work={answer({ ...remember, scope: 'session' })}>
            Allow for all agents
          </ActionButton>
        )}
        <ActionButton action={action} work={answer({ decision: 'deny' })}>
          {isPlan ? 'Send back' : 'Deny'}
        </ActionButton>
        <input
          class="reason"
          aria-label="Remark"
          placeholder="Add a remark (optional)"
          value={remark}
          onInput={(event) => setRemark(event.currentTarget.value)}
        />
      </div>
      {!isPlan && request.grants.length > 0 && (
        <small>
          Remembering allows, for this conversation: <Visible text={grants} />.
          {rules &&
            (rules === grants ? (
              ' “For all agents” makes that a rule.'
            ) : (
              <Visible text={` For all agents: ${rules}.`} />
            ))}
        </small>
      )}
    </>
  );
}

interface Choice {
  chosen: string[];
  own: string;
}

function QuestionFields(props: { name: string; asked: Question; choice: Choice; onChange: (choice: Choice) => void }) {
  const { name, asked, choice, onChange } = props;
  const { question, options, multiSelect, optional } = asked;
  // With one answer to give, an option and the user's own words put each other out, so that what is shown is sent.
  const pick = (label: string, isOn: boolean) =>
    onChange(
      multiSelect
        ? { ...choice, chosen: [...choice.chosen.filter((other) => other !== label), ...(isOn ? [label] : [])] }
        : { chosen: [label], own: '' },
    );
  return (
    <fieldset>
      <legend>
        <Visible text={question} />
        {optional && <span class="quiet"> (optional)</span>}
      </legend>
      {options.map(({ label, description }) => (
        <label class="check option">
          <input
            type={multiSelect ? 'checkbox' : 'radio'}
            name={name}
            checked={choice.chosen.includes(label)}
            onChange={({ currentTarget }) => pick(label, currentTarget.checked)}
          />
          <span>
            <Visible text={label} />{' '}
            <small>
              <Visible text={description ?? ''} />
            </small>
          </span>
        </label>
      ))}
      <input
        aria-label="Or in your own words"
        placeholder="Or in your own words"
        autocomplete="off"
        value={choice.own}
        onInput={({ currentTarget }) =>
          onChange({ chosen: multiSelect ? choice.chosen : [], own: currentTarget.value })
        }
      />
    </fieldset>
  );
}

function Questions({ request, questions, action, respond }: Answering & { questions: Question[] }) {
  const [choices, setChoices] = useDraft<Record<number, Choice>>(request.request_id, {});
  const choiceAt = (index: number) => choices[index] ?? { chosen: [], own: '' };
  const ownWords = questions.flatMap((_, index) => choiceAt(index).own.trim() || []).join('\n');
  const answer = () =>
    respond({
      answers: Object.fromEntries(
        questions.map(({ question }, index) => {
          const { chosen, own } = choiceAt(index);
          return [question, chosen.length > 0 ? [...chosen, own.trim()] : own.trim()];
        }),
      ),
    });
  const onKeyDown = ({ key, isComposing, target }: KeyboardEvent) =>
    key === 'Enter' && !isComposing && target instanceof HTMLInputElement && !action.busy && action.run(answer);
  return (
    <div class="stack" onKeyDown={onKeyDown}>
      {questions.map((asked, index) => (
        <QuestionFields
          name={`${request.request_id} ${index}`}
          asked={asked}
          choice={choiceAt(index)}
          onChange={(choice) => setChoices({ ...choices, [index]: choice })}
        />
      ))}
      <div class="buttons">
        <ActionButton action={action} kind="primary" work={answer}>
          Answer
        </ActionButton>
        <ActionButton action={action} work={() => respond({ decision: 'deny', reason: ownWords || undefined })}>
          Decline
        </ActionButton>
      </div>
    </div>
  );
}

function Subject({ request }: { request: WholeRequest }) {
  if (request.kind === 'question') return null;
  return (
    <Scroller label="What it asks">
      {request.kind === 'permission' ? (
        <ToolInput tool={request.tool_name} input={request.tool_input} />
      ) : request.kind === 'plan' ? (
        <Markdown text={request.plan} />
      ) : (
        <Code text={request.text} />
      )}
    </Scroller>
  );
}

export function RequestBody({ request, agentName }: { request: WholeRequest; agentName: string }) {
  const action = useAction(agentName);
  const respond: Answering['respond'] = async (reply) => {
    await call('respond_to_request', { request_id: request.request_id, ...reply });
    saveDraft(request.request_id, undefined);
  };
  const answering = { request, action, respond };
  const subject = useMemo(() => <Subject request={request} />, [request]);
  return (
    <>
      {subject}
      {(request.kind === 'permission' || request.kind === 'plan') && <Decision {...answering} />}
      {request.kind === 'question' && <Questions questions={request.questions} {...answering} />}
      {request.kind === 'dialog' && (
        <div class="buttons">
          {request.options.map((option) => (
            <ActionButton action={action} work={() => respond({ option })}>
              <Visible text={option} />
            </ActionButton>
          ))}
          <a class="button" href={agentLink(agentName, 'terminal')}>
            {request.options.length === 0 ? 'Answer in its terminal' : 'See its terminal'}
          </a>
        </div>
      )}
      <Problem text={action.error} />
    </>
  );
}
