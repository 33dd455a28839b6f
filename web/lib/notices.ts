// For the outcome of something whose button has gone by the time that it is known.
import { Shared } from './shared.ts';

export interface Notice {
  text: string;
  isProblem: boolean;
}

export const notices = new Shared<Notice[]>([]);

export function notify(text: string, { isProblem = false } = {}): void {
  notices.set([...notices.value.filter((notice) => notice.text !== text), { text, isProblem }]);
}

export const dismiss = (notice: Notice): void => notices.set(notices.value.filter((other) => other !== notice));
