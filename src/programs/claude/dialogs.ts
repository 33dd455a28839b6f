// The dialogs of a running Claude Code. No event says what is in them, so they are read from the screen.
import { readStartupScreen, tidyScreen, type StartupScreen } from './screens.ts';

/** The rule that bears the session's name may stand above a dialog or below it. */
const TOP_EDGE = /^[─▔]{20,}\s*$/;
const FORM_BUTTONS = /\bAccept +(❯ )?Decline\b/;
const KEYS = { enter: 'Enter', 'shift+tab': 'BTab', esc: 'Escape' } as const;
const HINT_LINES = 2;
const COSTS_MONEY = /usage credits|extra usage|upgrade|add funds|\bbuy\b/i;

/** Null if Claude Code is at its input box. */
export function readDialog(screen: string): Extract<StartupScreen, { text: string }> | null {
  if (readStartupScreen(screen).kind === 'prompt') return null;
  const lines = screen.trimEnd().split('\n');
  const edge = lines.findLastIndex((line) => TOP_EDGE.test(line));
  const box = lines.slice(edge + 1).join('\n');
  const shown = readStartupScreen(box);
  if (!('text' in shown)) return null;
  const hints = hintsIn(box);
  // In a form, Enter does whatever the field under the pointer does.
  const isMenu = shown.kind === 'menu' && !FORM_BUTTONS.test(box);
  const usable = hints.filter(({ key }) => shown.kind !== 'menu' || key === 'Escape');
  const keys = Object.fromEntries(usable.map(({ label, key }) => [label, key]));
  return isMenu ? { ...shown, keys } : { kind: 'other', text: shown.text, options: [], keys };
}

/** From a last line such as "enter to stay in auto mode · esc to cancel". */
function hintsIn(box: string) {
  const footer = tidyScreen(box).split('\n').slice(-HINT_LINES);
  return footer
    .flatMap((line) => line.split('·'))
    .flatMap((hint) => {
      const [, name, action] = /^(enter|shift\+tab|esc) to (.+)$/i.exec(hint.trim()) ?? [];
      if (!name || !action) return [];
      const key = KEYS[name.toLowerCase() as keyof typeof KEYS];
      return [{ key, label: action.charAt(0).toUpperCase() + action.slice(1) }];
    });
}

/** Only the person, in the tab, can choose to pay. */
export function offeredOptions({ options, keys = {} }: Extract<StartupScreen, { text: string }>): string[] {
  return [...new Set([...options, ...Object.keys(keys)])].filter((label) => !COSTS_MONEY.test(label));
}

export const isLimitMenu = ({ options }: { options: string[] }): boolean =>
  options.some((label) => label.startsWith('Stop and wait for limit'));
