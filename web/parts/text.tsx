/** Whatever draws nothing, passes for a space or reorders its neighbours, other than space, tab and line feed. */
const HIDDEN = /((?![ \t\n])[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;
/** In prose, these two join and colour emoji. */
const IN_EMOJI =
  /(?<=\p{Extended_Pictographic})\ufe0f|(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?)\u200d/gu;
const MOST_MARKS = 2000;

const codePointOf = (character: string): string =>
  `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;

/** Text that Muster did not write, with nothing in it hidden. */
export function Visible({ text }: { text: string }) {
  const parts = text.split(HIDDEN);
  if (parts.length > MOST_MARKS)
    return <>{parts.map((part, index) => (index % 2 ? `‹${codePointOf(part)}›` : part)).join('')}</>;
  return (
    <>
      {parts.map((part, index) =>
        index % 2 ? (
          <mark class="hidden-character" title="An invisible character">
            {codePointOf(part)}
          </mark>
        ) : (
          part
        ),
      )}
    </>
  );
}

/** For replies, where marking the parts of an emoji would only be noise. */
export const withPlainEmoji = (text: string): string => text.replaceAll(IN_EMOJI, '');

export const Code = ({ text }: { text: string }) => (
  <pre class="code">
    <Visible text={text} />
  </pre>
);
