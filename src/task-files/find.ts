// Which of a folder's files are its task list.
import { posix } from 'node:path';
import { validationError } from '../core/errors.ts';
import { backlogName, FORMAT_NAMES, hasAdderName, numberInFileName } from './names.ts';
import { someOf } from './source.ts';

/** The names are relative to the folder. */
export interface Listing {
  folder: string;
  files: string[];
  links: string[];
  closed: string[];
}

export interface Found {
  paths: string[];
  warnings: string[];
}

const ADDER_FOLDER = /^(?:\.|tasks|development|development\/tasks)$/i;
const BACKLOG_FOLDER = /^(?:\.?backlog\/)?(?:tasks|drafts|completed)$|^\.$/i;
const IN_BACKLOG = /\/\.?backlog\/(?:tasks|drafts|completed)\/[a-z]+-\d[^/]*\.md$/i;
const ONE_FILE_LIST = /(?:^|\/)(?:tasks\.(?:md|json)|issues\.jsonl?)$|^(?:\.beads\/)?beads\.jsonl$/i;
const TASK_FOLDER = /(?:^|\/)(?:tasks|drafts|completed)\/[^/]+\.(?:md|markdown)$/i;

// Not `join`, which would resolve a ".." that follows a link differently from the system.
const pathIn = ({ folder }: Listing, name: string): string => `${folder.replace(/\/$/, '')}/${name}`;

export function filesBeside(todoPath: string, listing: Listing): Found {
  const names = listing.files.filter((name) => numberInFileName(name) !== undefined);
  const { paths, warnings } = found(listing, names);
  return { paths: [todoPath, ...paths], warnings };
}

export function listIn(listing: Listing): Found {
  const { folder, files } = listing;
  const isInProject = (name: string) => /^\.?backlog\//i.test(name);
  const isNamed = (name: string) => backlogName(name) !== undefined || IN_BACKLOG.test(pathIn(listing, name));
  const backlog = files.filter((name) => isNamed(name) && BACKLOG_FOLDER.test(posix.dirname(name)));
  const single = files.filter((name) => ONE_FILE_LIST.test(name) && !name.includes('archive/tasks/'));
  const isTaskMaster = single.some((name) => /^(?:tasks\/)?tasks\.json$/i.test(name));
  // Task Master writes a task_001.md for each task of its JSON file.
  const isCopy = (name: string) => isTaskMaster && /(?:^|\/)task_\d{3}(?:_.*)?\.md$/.test(name);
  const adder = files.filter((name) => hasAdderName(name) && ADDER_FOLDER.test(posix.dirname(name)) && !isCopy(name));
  const own = [...new Set([...adder, ...backlog.filter((name) => !isInProject(name))])];
  const nested = backlog.filter(isInProject);
  const others = [
    ...(nested[0] ? [{ label: nested[0].split('/')[0] ?? '', names: nested }] : []),
    ...single.map((name) => ({ label: name, names: [name] })),
  ];
  const labels = others.map(({ label }) => label);
  if (own.length > 0) {
    const { paths, warnings } = found(listing, own);
    const unread = `${folder} has other lists, which were not read: ${someOf(labels)}. To import one, give its path.`;
    return { paths, warnings: others.length > 0 ? [unread, ...warnings] : warnings };
  }
  if (others.length > 1) {
    throw validationError(`${folder} holds ${others.length} task lists: ${someOf(labels)}. Give the path of one.`, {
      paths: labels.slice(0, 100).map((label) => pathIn(listing, label)),
    });
  }
  if (others[0]) return found(listing, others[0].names);
  const unread = found(listing, []).warnings.join(' ');
  throw validationError(
    `${folder} holds no task file in a usual place. Give the list's own path. Muster reads ${FORMAT_NAMES}. ${unread}`.trim(),
    { path: folder },
  );
}

function found(listing: Listing, names: readonly string[]): Found {
  const taken = new Set(names);
  const tops = new Set(names.map((name) => /^\.?backlog\//i.exec(name)?.[0]));
  const isNear = (name: string) => !name.startsWith('.taskmaster/') && tops.has(/^\.?backlog\//i.exec(name)?.[0]);
  const mayBeTask = (name: string) => TASK_FOLDER.test(name) || /^task[ _-]?\d.*\.md$/i.test(name);
  const skipped: [string[], string][] = [
    [
      listing.files.filter((name) => !taken.has(name) && isNear(name) && mayBeTask(name) && !/readme\.md$/i.test(name)),
      'they are archived, or not named as tasks are',
    ],
    [
      listing.links.filter(
        (name) => hasAdderName(name) || mayBeTask(name) || ONE_FILE_LIST.test(name) || !/\.(?:md|json)/i.test(name),
      ),
      'links are not followed',
    ],
    [listing.closed, 'they are closed to this user'],
  ];
  return {
    paths: names.map((name) => pathIn(listing, name)),
    warnings: skipped.flatMap(([each, why]) =>
      each.length > 0 ? `In ${listing.folder}, these were skipped, since ${why}: ${someOf(each)}.` : [],
    ),
  };
}
