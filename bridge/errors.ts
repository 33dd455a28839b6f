/** Claude Code lets go of its session before any hook hears that it is exiting, and only this refusal tells. */
export const isExiting = (error: unknown): boolean =>
  error instanceof Error && error.message.includes('is not available in this mode: no session is bound');

export function textOf(error: unknown): string {
  if (isExiting(error)) return 'Claude Code was exiting.';
  return error instanceof Error ? error.message : String(error);
}
