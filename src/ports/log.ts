export type Log = (event: string, error?: unknown) => void;
