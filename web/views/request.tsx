import { useState } from 'preact/hooks';
import type { Question } from '../../src/core/agent/request.ts';
import type { InputOf } from '../../src/operations/catalog.ts';
import { call } from '../lib/api.ts';
import { useAction, type Action } from '../lib/hooks.ts';
import { agentLink, type WholeRequest } from '../lib/team.ts';
import { ActionButton, Problem } from '../parts/basics.tsx';
import { EditDiff } from '../parts/diff.tsx';
import { Markdown } from '../parts/markdown.tsx';
import { Code, Visible } from '../parts/text.tsx';

interface Answering {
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

const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));

/** Every field is shown: those that it knows in their own form, and the rest by name. */
function ToolInput({ tool, input }: { tool: string; input: unknown }) {
  if (typeof input !== 'object' || input === null) return <Code text={asText(input ?? null)} />;
  const rest = new Map<string, unknown>(Object.entries(input));
  const take = (key: string) => {
    const value = rest.get(key) ?? '';
    rest.delete(key);
    return asText(value);
  };
  const path = (tool === 'Edit' || tool === 'Write') && take('file_path');
  const main =
    tool === 'Bash' ? (
      <Code text={take('command')} />
    ) : (
      path !== false && (
        <div class="edit">
          <div class="path">
            <Visible text={path} />
            {tool === 'Write' && <span class="quiet"> (replaces anything there)</span>}
          </div>
          <EditDiff
            before={tool === 'Edit' ? take('old_string') : ''}
            after={take(tool === 'Edit' ? 'new_string' : 'content')}
          />
        </div>
      )
    );
  if (rest.get('replace_all') === false) rest.delete('replace_all');
  return (
    <>
      {main}
      {rest.size > 0 && (
        <dl class="arguments">
          {[...rest].map(([key, value]) => (
            <>
              <dt>
                <Visible text={key} />
              </dt>
              <dd>
                <Visible text={asText(value)} />
              </dd>
            </>
          ))}
        </dl>
      )}
    </>
  );
}

function Decision({ action, respond, isPlan }: Answering & { isPlan: boolean }) {
  const [reason, setReason] = useState('');
  const label = isPlan ? 'What to change (optional)' : 'Reason to deny (optional)';
  return (
    <div class="buttons">
      <ActionButton action={action} kind="primary" work={() => respond({ decision: 'allow' })}>
        {isPlan ? 'Approve plan' : 'Allow'}
      </ActionButton>
      {!isPlan && (
        <ActionButton action={action} work={() => respond({ decision: 'allow', remember: true })}>
          Allow and remember
        </ActionButton>
      )}
      <ActionButton action={action} work={() => respond({ decision: 'deny', reason: reason.trim() || undefined })}>
        {isPlan ? 'Send back' : 'Deny'}
      </ActionButton>
      <input
        class="reason"
        aria-label={label}
        placeholder={label}
        value={reason}
        onInput={(event) => setReason(event.currentTarget.value)}
      />
    </div>
  );
}

function Questions({ questions, action, respond }: Answering & { questions: Question[] }) {
  const answersIn = (form: HTMLFormElement) => {
    const data = new FormData(form);
    const answers = questions.map(({ question, multiSelect }, index): [string, string | string[]] => {
      const chosen = data.getAll(`option-${index}`) as string[];
      const own = (data.get(`own-${index}`) as string).trim();
      return [question, own && !multiSelect ? own : [...chosen, own]];
    });
    return Object.fromEntries(answers);
  };
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        const answers = answersIn(event.currentTarget);
        action.run(() => respond({ answers }));
      }}
    >
      {questions.map(({ question, options, multiSelect, optional }, index) => (
        <fieldset>
          <legend>
            <Visible text={question} />
            {optional && <span class="quiet"> (optional)</span>}
          </legend>
          {options.map(({ label, description }) => (
            <label class="check option">
              <input type={multiSelect ? 'checkbox' : 'radio'} name={`option-${index}`} value={label} />
              <span>
                <Visible text={label} />{' '}
                <small>
                  <Visible text={description ?? ''} />
                </small>
              </span>
            </label>
          ))}
          <input
            name={`own-${index}`}
            aria-label="Or in your own words"
            placeholder="Or in your own words"
            autocomplete="off"
          />
        </fieldset>
      ))}
      <div class="buttons">
        <button class="primary" disabled={action.busy}>
          Answer
        </button>
        <ActionButton action={action} work={() => respond({ decision: 'deny' })}>
          Decline
        </ActionButton>
      </div>
    </form>
  );
}

export function RequestBody({ request, agentName }: { request: WholeRequest; agentName: string }) {
  const action = useAction();
  const respond: Answering['respond'] = (reply) =>
    call('respond_to_request', { request_id: request.request_id, ...reply });
  return (
    <>
      {request.kind === 'permission' && <ToolInput tool={request.tool_name} input={request.tool_input} />}
      {request.kind === 'plan' && <Markdown text={request.plan} />}
      {(request.kind === 'permission' || request.kind === 'plan') && (
        <Decision action={action} respond={respond} isPlan={request.kind === 'plan'} />
      )}
      {request.grants.length > 0 && (
        <p class="quiet">
          Remembering allows, for this conversation: <Visible text={request.grants.join('; ')} />
        </p>
      )}
      {request.kind === 'question' && <Questions questions={request.questions} action={action} respond={respond} />}
      {request.kind === 'dialog' && (
        <>
          <Code text={request.text} />
          <div class="buttons">
            {request.options.map((option) => (
              <ActionButton action={action} work={() => respond({ option })}>
                <Visible text={option} />
              </ActionButton>
            ))}
            {request.options.length === 0 && (
              <p>
                Answer it in its tab, or with <code>muster attach {agentName}</code>.{' '}
                <a href={agentLink(agentName, 'terminal')}>See its terminal</a>
              </p>
            )}
          </div>
        </>
      )}
      <Problem text={action.error} />
    </>
  );
}
