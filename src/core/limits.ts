export const LIMITS = {
  messageBytes: 1_000_000,
  specializationCharacters: 500,
  promptSuffixCharacters: 100_000,
  queuedMessagesPerAgent: 1000,
  queuedBytesPerAgent: 50_000_000,
  sessions: 100,
  goalCharacters: 4000,
  /** In one list of allowed or disallowed tools. */
  rules: 200,
  /** What one agent may send its teammates between two messages from the user or the board. */
  teammateMessages: 10,
  /** Tasks that a session's agents may set each other before a caller has looked at the board again. */
  tasksByAgents: 20,
  /** About what one tool result holds, as JSON. */
  resultCharacters: 50_000,
  previewCharacters: 200,
  activeFiles: 100,
  handOverExchanges: 5,
  handOverExchangeCharacters: 1500,
  /** The largest call or bridge request that the daemon reads. */
  bodyBytes: 16 * 1024 * 1024,
  /** macOS allows 104 bytes, the closing NUL included. */
  socketPathBytes: 103,
} as const;
