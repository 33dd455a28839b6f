// Answers a dialog with keys, looking at the screen before each one.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Elicitation } from '../../../bridge/wire.ts';
import type { Answer } from '../../core/agent/request.ts';
import { operationError } from '../../core/errors.ts';
import type { AgentId } from '../../core/names.ts';
import { hasContent } from '../../host/files.ts';
import { poll } from '../../host/poll.ts';
import { agentFolder } from '../../settings/paths.ts';
import { isLimitMenu, readDialog } from './dialogs.ts';
import { hookOutput, isShowing } from './elicitation.ts';
import type { ClaudeInstallation } from './installation.ts';
import { answerFileOf } from './launch-files.ts';
import { isCheckbox, readStartupScreen, type StartupScreen } from './screens.ts';

const KEY_EFFECT_MS = 10_000;
/** A new dialog ignores Shift+Tab for longer than other keys. A second press is no remedy: it could change the mode. */
const MODE_KEY_MS = 3000;

const noReaction = () => operationError('The dialog did not react. Try again, or answer it in the tab.');

export const dialogOf = async (installation: ClaudeInstallation, agentId: AgentId) =>
  readDialog((await installation.screen(agentId)) ?? '');

export const startupScreenOf = async (installation: ClaudeInstallation, agentId: AgentId): Promise<StartupScreen> =>
  readStartupScreen((await installation.screen(agentId)) ?? '');

/** Picks an option in the dialog that shows `text`. False if that dialog is no longer there. */
export async function choose(
  installation: ClaudeInstallation,
  agentId: AgentId,
  { text, label, isStartup, openedAt }: { text: string; label: string; isStartup: boolean; openedAt: number },
): Promise<boolean> {
  const tmux = await installation.machine.tmux();
  const look = async (): Promise<StartupScreen> =>
    isStartup
      ? startupScreenOf(installation, agentId)
      : ((await dialogOf(installation, agentId)) ?? { kind: 'prompt' });
  const pressAndSee = async (key: Parameters<typeof tmux.press>[1], before: StartupScreen) => {
    await tmux.press(agentId, key);
    const after = await poll(async () => {
      const now = await look();
      return JSON.stringify(now) !== JSON.stringify(before) && now;
    }, KEY_EFFECT_MS);
    if (!after) throw noReaction();
    return after;
  };
  let screen = await look();
  if ('text' in screen && screen.keys?.[label] === 'BTab') {
    await sleep(Math.min(Math.max(openedAt + MODE_KEY_MS - Date.now(), 0), MODE_KEY_MS));
    screen = await look();
  }
  if (!('text' in screen) || screen.text !== text) return false;
  const options = screen.options.join('\n');
  const ownKey = screen.options.includes(label) ? undefined : screen.keys?.[label];
  if (ownKey) return Boolean(await pressAndSee(ownKey, screen));
  if (!screen.options.includes(label)) return false;
  // Enter is pressed only once the screen shows the right option selected.
  while (screen.kind === 'menu' && screen.options[screen.selected] !== label) {
    screen = await pressAndSee(screen.options.indexOf(label) < screen.selected ? 'Up' : 'Down', screen);
    if (screen.kind !== 'menu' || screen.options.join('\n') !== options) return false;
  }
  await pressAndSee(isCheckbox(label) ? 'Space' : 'Enter', screen);
  return true;
}

/** Esc chooses nothing, whatever is selected. */
export async function closeLimitMenu(installation: ClaudeInstallation, agentId: AgentId): Promise<void> {
  await (await installation.machine.tmux()).press(agentId, 'Escape');
  const isGone = async () => !isLimitMenu((await dialogOf(installation, agentId)) ?? { options: [] });
  if (!(await poll(isGone, KEY_EFFECT_MS))) throw noReaction();
}

/** False if the server's question is no longer there. */
export async function answerElicitation(
  installation: ClaudeInstallation,
  { agentId, runId }: { agentId: AgentId; runId: string },
  elicitation: Elicitation,
  answer: Answer,
): Promise<boolean> {
  const { host, stateDir } = installation.machine;
  const file = answerFileOf(agentFolder(stateDir, agentId), runId);
  try {
    if (!isShowing((await dialogOf(installation, agentId))?.text ?? '', elicitation)) return false;
    await host.writeFiles({ [file]: hookOutput(elicitation, answer) });
    await (await installation.machine.tmux()).press(agentId, 'Escape');
    if (!(await poll(async () => !(await hasContent(host, file)), KEY_EFFECT_MS))) throw noReaction();
    return true;
  } finally {
    // Left there, it would answer the next question.
    await host.remove(file);
  }
}
