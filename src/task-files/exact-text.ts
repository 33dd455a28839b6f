/** In an exported file, what follows this line is the description, and is never searched for fields. */
export const DESCRIPTION_MARK = '<!-- Muster reads the fields above. Everything below is the description. -->';

const reference = (character: string): string => `&#${character.charCodeAt(0)};`;

/** Writes what would not survive a text file, or a change of its line ends, as character references. */
export const escapeText = (text: string): string => text.replaceAll(/&(?=#\d{1,5};)|[^\P{Cc}\t\n]|\p{Cs}/gu, reference);

export const escapeLine = (text: string): string => escapeText(text).replaceAll(/^\s|\s$|[^\S ]/g, reference);

export const unescapeText = (text: string): string =>
  text.replaceAll(/&#(\d{1,5});/g, (_, code: string) => String.fromCodePoint(Number(code)));
