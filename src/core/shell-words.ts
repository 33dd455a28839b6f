const PLAIN_WORD = /^[\w@%+:,./-]+$/;

/** One word that a POSIX shell reads back as exactly this text. */
export const shellWord = (text: string): string =>
  PLAIN_WORD.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;

export const shellLine = (argv: readonly string[]): string => argv.map(shellWord).join(' ');

/** With `command`, a variable that the shell keeps read-only does not end the script. */
export const exportLines = (env: Record<string, string>): string[] =>
  Object.entries(env).flatMap(([name, value]) =>
    /^[A-Za-z_]\w*$/.test(name) ? `command export ${name}=${shellWord(value)} 2>/dev/null` : [],
  );
