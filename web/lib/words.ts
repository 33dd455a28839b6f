// Muster's errors and warnings tell a model which tool to call next. Here they name what the page has instead.

const PHRASES: [RegExp, string][] = [
  [/,? (?:and )?(?:follow it|see how it ends) with (?:wait_for_agents|get_session_status)/g, ''],
  [/ with (?:wait_for_agents|list_tasks|delete_session)/g, ''],
  [/(?:See|see|check|see what happened with) get_session_status/g, 'look at the Team page'],
  [/ ?get_session_status shows[^.]*\./g, ''],
  [/[Ss]ee list_tasks|list_tasks shows the tasks/g, 'see the Tasks page'],
  [/or pass force(?: to (?:delete it anyway|replace it))?/g, 'or tick the box to do it anyway'],
  [/If the user agrees, (\w)/g, '$1'],
  [/Unless the user has said already, ask them, then use update_task[^.]*/g, 'Answer it on its card'],
  [/[Uu]se control_agent with resume and a higher budget_usd|resume it with a higher budget_usd/g, 'raise its budget'],
  [/[Uu]se control_agent with resume only if they ask for it/g, 'you can also resume it'],
  [/[Uu]se control_agent with (\w+)/g, '$1 it'],
  [/, or else with stop/g, ', or else stop it'],
  [/ \(control_agent with show\)/g, ', or its terminal here'],
  [/ ?review_work with log gives all of it\.?/g, ''],
  [/[Uu]se review_work, then merge_work/g, 'review it'],
  [/[Uu]se merge_work/g, 'merge its changes'],
  [/, or with merge_work and no revision/g, ''],
  [/with merge_work/g, 'from its review here'],
  [/Call clear_agent_conversation/g, 'Clear it'],
  [/Call start_new_agent_conversation/g, 'Start a new conversation'],
  [/,? with update_session/g, ' in the session’s settings'],
  [/ with update_task/g, ' on the task’s page'],
  [/[Uu]se create_agent(?: with role worker)?/g, 'use “New agent”'],
  [/read_agent has the error/g, 'its conversation has the error'],
  [/^Invalid arguments?[.:] ?/g, ''],
];

const NAMES: Record<string, string> = {
  create_agent: '“New agent”',
  create_session: '“New session”',
  add_tasks: '“New task”',
  merge_work: '“Approve and merge”',
  request_changes: '“Request changes”',
  review_work: 'the review',
  control_agent: 'the agent’s page',
  read_agent: 'the agent’s page',
  respond_to_request: 'its card',
  update_task: 'the task’s page',
  update_session: 'the session’s settings',
  list_tasks: 'the Tasks page',
  get_session_status: 'the Team page',
  wait_for_agents: 'the Team page',
  budget_usd: 'the budget',
  depends_on: 'dependencies',
  root_path: 'the project folder',
  import_path: 'the path',
  session_name: 'the name',
  check_command: 'the check command',
  setup_command: 'the setup command',
  allowed_tools: 'the allowed tools',
  disallowed_tools: 'the forbidden tools',
  NOT_STARTED: '“To do”',
  IN_PROGRESS: '“In progress”',
};

/** One in a path or in quotes is the user's own, and stays. */
const NAME = new RegExp(String.raw`(?<![\w/".-])(?:${Object.keys(NAMES).join('|')})(?![\w/"-]|\.\w)`, 'g');

export function inPageWords(text: string): string {
  const reworded = PHRASES.reduce(
    (current, [pattern, words]) =>
      current.replaceAll(pattern, (match, group: unknown, ...rest: unknown[]) => {
        const replacement = typeof group === 'string' ? words.replace('$1', group) : words;
        const index = [group, ...rest].find((value) => typeof value === 'number') ?? 0;
        const startsSentence = /^[A-Z]/.test(match) && (index === 0 || current[index - 1] === ' ');
        return startsSentence ? replacement.replace(/^[a-z]/, (letter) => letter.toUpperCase()) : replacement;
      }),
    text,
  );
  return reworded.replaceAll(NAME, (name) => NAMES[name] ?? name).replaceAll(/\bits the /g, 'its ');
}
