// Callers say `headless`. To the engine that is only the name of another program.
import type { Agent } from '../core/agent/agent.ts';

export const HEADLESS = 'headless';

export const programFor = (headless: boolean | undefined): string | null => (headless ? HEADLESS : null);

export const isHeadless = ({ program }: Agent): boolean => program === HEADLESS;
