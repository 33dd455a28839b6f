const PLAIN_WORD = /^[\w@%+:,./-]+$/;

/** One word that a POSIX shell reads back as exactly this text. */
export const shellWord = (text: string): string =>
  PLAIN_WORD.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;

export const shellLine = (argv: readonly string[]): string => argv.map(shellWord).join(' ');
