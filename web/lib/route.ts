import { Shared } from './shared.ts';

/** The address of the page that is shown. Its shell sets it. */
export const address = new Shared('#/');

export const useRoute = (): string[] => address.use().split('/').slice(1);

export const agentLink = (name: string, tab = 'conversation'): string => `#/agent/${name}/${tab}`;
export const boardLink = (sessionId: string, view = 'list'): string => `#/tasks/${sessionId}/${view}`;
export const sessionLink = (sessionId: string): string => `#/session/${sessionId}`;
export const taskLink = (sessionId: string, taskId: string, tab = 'details'): string =>
  `#/task/${sessionId}/${taskId}/${tab}`;
