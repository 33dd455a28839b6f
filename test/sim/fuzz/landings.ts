/** The promises about landing: only what has passed and was allowed reaches the base, and each task does so once. */
export class LandingWatch {
  /** Some caller has asked for a merge, which counts as a review and allows the merge of a pull request. */
  wasMergeAsked = false;
  #passed = new Set();
  #landedTasks = new Set();

  constructor(world, board, on) {
    Object.assign(this, { world, board });
    on('checked', ({ tree, passed }) => passed && this.#passed.add(tree));
    on('landed', (landing) => this.#landed(landing));
    on('merged_by_muster', (pull) => this.#merged(pull));
    on('taken', ({ claude, text }) => {
      if (text.includes('A STRANGER')) throw new Error(`${claude.launch.name} was given a stranger's comment`);
      if (text.includes(`Review ${claude.launch.name}'s`))
        throw new Error(`${claude.launch.name} reviews its own work`);
    });
  }

  #landed({ tree, layers }) {
    const { session } = this;
    this.world.note(`the base takes ${layers.map(({ message }) => message.split('\n')[0]).join(', ')}`);
    if (session.landing === 'pull_request') throw new Error('Muster moved the base of a pull request');
    if (session.check_command && !this.#passed.has(tree)) throw new Error('The base moved to a tree that never passed');
    for (const { submission } of layers) {
      const { taskId, reviews } = submission;
      const isAllowed = session.auto_merge && (!session.require_review || reviews.at(-1)?.verdict === 'approve');
      if (!isAllowed && !this.wasMergeAsked) throw new Error(`${taskId} landed, though nobody allowed that`);
      if (taskId && this.#landedTasks.has(taskId) && !this.board.changedByCaller.has(taskId))
        throw new Error(`${taskId} landed twice`);
      this.#landedTasks.add(taskId);
    }
  }

  #merged({ title }) {
    if (!this.session.auto_merge && !this.wasMergeAsked) throw new Error(`${title} was merged, though nobody asked`);
  }

  checkAtRest({ forge, repository }) {
    if (repository.landed.some(({ content }) => content === 'in a review')) throw new Error("A reviewer's edit landed");
    for (const [index, { title, state }] of forge.pulls.entries()) {
      const later = forge.pulls.slice(index + 1).find((other) => other.title === title);
      const mayBeDoneAgain = state !== 'open' && this.board.changedByCaller.has(title.split(':')[0]);
      if (later && !mayBeDoneAgain) throw new Error(`${title} has a second pull request`);
    }
  }
}
