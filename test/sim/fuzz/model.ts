import { bash, say, use } from '../../support/model.ts';
import { teamTool } from '../../support/team-calls.ts';

const FILES = ['a', 'b', 'c', 'd', 'e', 'f'];

/** A model that answers, asks for leave, writes to teammates and does its tasks, as the seed decides. */
export class RandomModel {
  /** The error that every request gets, if any. */
  outage = null;
  /** Once it is calm, it asks nobody anything and makes no mistakes. */
  isCalm = false;
  #replies = 0;

  constructor(random, newText) {
    Object.assign(this, { random, newText });
  }

  answerErrand = () => this.outage ?? say('ok');

  answerTurn = ({ prompt, step, claude }) => {
    if (this.outage) return this.outage;
    if (/^(Review |Your turn ended, and your review)/.test(prompt))
      return (step === 0 && this.#review()) || say('Reviewed.');
    const taskId = /TASK_\d+/.exec(prompt)?.[0];
    const action = taskId ? this.#workOn(taskId, prompt, step) : step === 0 && this.#errand(claude);
    return action || say(`Reply ${++this.#replies}`);
  };

  #workOn(taskId, prompt, step) {
    const { random } = this;
    const merges = prompt.match(/(?<=`)git merge [^`]+/g);
    if (step === 0 && merges) return bash(merges.join('; '));
    if (step === 0) return use('Write', { file_path: random.pick(FILES), content: taskId });
    const forgets = !this.isCalm && random.chance(0.1);
    if (step === 1 && !this.isCalm && random.chance(0.1)) return teamTool('block_task', { reason: 'May I?' });
    return step === 1 && !forgets && teamTool('complete_task', { summary: taskId });
  }

  #review() {
    const { random } = this;
    if (!this.isCalm && random.chance(0.2))
      return random.chance(0.5) && use('Write', { file_path: 'a', content: 'in a review' });
    const verdict = this.isCalm || random.chance(0.7) ? 'approve' : 'request_changes';
    return teamTool('submit_review', { verdict, comments: 'Seen' });
  }

  #errand(claude) {
    const { random } = this;
    if (this.isCalm) return null;
    const teammate = random.pick(claude.world.claudes);
    return random.pick([
      () => null,
      () => null,
      () => use('WebFetch', { url: 'https://example.com' }),
      () => use('Write', { file_path: random.pick(FILES), content: 'notes' }),
      () =>
        teamTool('message_agent', { agent_name: teammate.launch.name, message: this.newText(teammate.launch.name) }),
      () => random.chance(0.3) && { status: 400, message: 'The prompt is too long' },
    ])();
  }
}
