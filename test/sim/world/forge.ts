import { operationError, validationError } from '../../../src/core/errors.ts';

const isFailure = ({ state }) => state === 'failure' || state === 'error';

/** A forge for one simulated repository. What people and CI do there are its plain methods. */
export class Forge {
  /** As `{number, branch, title, body, state, remarks}`. */
  pulls = [];
  issues = [];
  /** Gives the status named "ci" of a commit that is new, or null for none. */
  ci = (_commit) => 'success';
  /** What a merge needs: a status of this name, this many approvals, and the base merged in. */
  rules = { status: null, approvals: 0, upToDate: false };
  /** What every request fails with, if anything. */
  error = null;
  #statuses = new Map();
  #remarks = 0;

  constructor(world, repository) {
    Object.assign(this, { world, repository });
  }

  headOf({ branch }) {
    return this.repository.pushed.get(branch);
  }

  statusesOf(commit) {
    if (!this.#statuses.has(commit)) {
      const state = this.ci(commit);
      this.#statuses.set(
        commit,
        new Map(state ? [['ci', { name: 'ci', state, summary: '1 test failed', url: null }]] : []),
      );
    }
    return [...this.#statuses.get(commit).values()];
  }

  setStatus(commit, name, state, { description = '', url = null } = {}) {
    this.statusesOf(commit);
    this.#statuses.get(commit).set(name, { name, state, summary: description, url });
  }

  remark(pull, fields) {
    const defaults = { author: 'maintainer', mayWrite: true, kind: 'comment', body: '', path: null, line: null };
    pull.remarks.push({ id: `remark-${++this.#remarks}`, ...defaults, ...fields });
  }

  /** Gives the commit. A new branch starts from the base. */
  pushTo({ branch }, edit) {
    const { repository } = this;
    const { edits, seen } = this.#workOf({ branch }) ?? { edits: [], seen: repository.commits.length };
    return repository.pushed.set(branch, repository.commit({ edits: [...edits, edit], seen })).get(branch);
  }

  /** As someone whom the rules do not bind. */
  merge(pull) {
    const { repository, world } = this;
    if (pull.state !== 'open' || this.#conflicts(pull)) return;
    const edits = repository.unmerged(this.#workOf(pull), repository.commits.length);
    const commit = repository.addToBase({ message: pull.title, edits, at: world.time.now() });
    Object.assign(pull, { state: 'merged', commit, head: this.headOf(pull) });
  }

  close(pull) {
    if (pull.state === 'open') pull.state = 'closed';
  }

  addIssue(fields) {
    const number = this.#nextNumber;
    const defaults = { body: '', isOpen: true, author: 'maintainer', mayWrite: true };
    this.issues.push({ number, url: `https://forge.example/issues/${number}`, ...defaults, ...fields });
    return number;
  }

  portOver(link, { mayWrite = true } = {}) {
    const request =
      (answer) =>
      (...args) =>
        link.run(() => {
          if (this.error) throw this.error;
          return structuredClone(answer(...args));
        });
    return {
      verify: request(() => (mayWrite ? 'The token may write.' : fail(operationError('The token may not write.')))),
      openPull: request((order) => this.#open(order)),
      readPull: request((number) => this.#read(this.pull(number))),
      mergePull: request((number, { head }) => this.#mergeByRules(this.pull(number), head)),
      listIssues: request(({ label, numbers }) => {
        const named = numbers && [...new Set(numbers)].map((number) => numbered(this.issues, number));
        return (named ?? this.issues.filter((issue) => issue.isOpen && issue.label === label)).map(
          ({ label: _, ...issue }) => issue,
        );
      }),
    };
  }

  pull(number) {
    return numbered(this.pulls, number);
  }

  get #nextNumber() {
    return this.pulls.length + this.issues.length + 1;
  }

  #workOf(pull) {
    return this.repository.snapshots.get(this.headOf(pull));
  }

  #conflicts(pull) {
    return this.repository.conflictOf(this.#workOf(pull), { height: this.repository.commits.length });
  }

  #unmetRule(pull) {
    const { status, approvals } = this.rules;
    const hasPassed = this.statusesOf(this.headOf(pull)).some(
      ({ name, state }) => name === status && state === 'success',
    );
    if (status && !hasPassed) return 'A required check has not passed.';
    return pull.remarks.filter(({ kind }) => kind === 'approval').length < approvals ? 'It lacks an approval.' : null;
  }

  #mergeByRules(pull, head) {
    if (pull.state !== 'open') return pull.state === 'merged' ? null : 'It is closed.';
    if (head !== this.headOf(pull)) return `Its head is ${this.headOf(pull)}.`;
    const refusal = this.#conflicts(pull) ? 'It has a conflict.' : this.#unmetRule(pull);
    if (refusal) return refusal;
    this.world.emit('merged_by_muster', pull);
    this.merge(pull);
    return null;
  }

  #open(order) {
    const find = () => this.pulls.find(({ branch }) => branch === order.branch);
    if (!find() && !this.headOf(order)) throw operationError(`There is no branch ${order.branch}.`);
    if (!find()) this.pulls.push({ ...order, number: this.#nextNumber, state: 'open', remarks: [] });
    return { number: find().number, url: `https://forge.example/pulls/${find().number}` };
  }

  #read(pull) {
    const { state, base, commit, remarks } = pull;
    if (state !== 'open') return state === 'merged' ? { state, base, commit, head: pull.head } : { state };
    const head = this.headOf(pull);
    const statuses = this.statusesOf(head);
    const count = (wanted) => statuses.filter((status) => status.state === wanted).length;
    const failed = statuses.filter(isFailure).map(({ name, summary, url }) => ({ name, summary, url }));
    const isBehind = this.rules.upToDate && this.#workOf(pull).seen < this.repository.commits.length;
    const allowed = this.#unmetRule(pull) ? 'blocked' : isBehind ? 'behind' : 'ready';
    const readiness = this.#conflicts(pull) ? 'conflicting' : allowed;
    return {
      state,
      base,
      head,
      readiness,
      checks: { failed, pending: count('pending'), passed: count('success') },
      remarks,
    };
  }
}

function fail(error) {
  throw error;
}

const numbered = (items, number) =>
  items.find((item) => item.number === number) ?? fail(validationError(`There is no #${number}.`));
