import { counted } from '../../src/core/text.ts';
import { EditDiff, isCrlf } from '../parts/diff.tsx';
import { Code, Visible } from '../parts/text.tsx';

const NOTABLE_LINES = 12;

const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));

function FileChange({ path, before, after }: { path: string; before: string | null; after: string }) {
  const lines = after.split('\n').length;
  const remarks = [
    before === null && 'replaces anything there',
    lines > NOTABLE_LINES && counted(lines, 'line'),
    isCrlf(after) && 'CRLF',
  ].filter(Boolean);
  return (
    <div class="edit">
      <div class="path">
        <Visible text={path} />
        {remarks.length > 0 && <span class="quiet"> ({remarks.join(', ')})</span>}
      </div>
      <EditDiff before={before ?? ''} after={after} />
    </div>
  );
}

/** Every field is shown: those that it knows in their own form, and the rest by name. */
export function ToolInput({ tool, input }: { tool: string; input: unknown }) {
  if (typeof input !== 'object' || input === null) return <Code text={asText(input ?? null)} />;
  const rest = new Map<string, unknown>(Object.entries(input));
  const take = (key: string) => {
    const value = rest.get(key) ?? '';
    rest.delete(key);
    return asText(value);
  };
  const main =
    tool === 'Bash' ? (
      <Code text={take('command')} />
    ) : tool === 'Edit' ? (
      <FileChange path={take('file_path')} before={take('old_string')} after={take('new_string')} />
    ) : (
      tool === 'Write' && <FileChange path={take('file_path')} before={null} after={take('content')} />
    );
  if (rest.get('replace_all') === false) rest.delete('replace_all');
  return (
    <div class="stack">
      {main}
      {rest.size > 0 && (
        <dl class="arguments">
          {[...rest].map(([key, value]) => (
            <>
              <dt>
                <Visible text={key} />
              </dt>
              <dd>
                <Visible text={asText(value)} />
              </dd>
            </>
          ))}
        </dl>
      )}
    </div>
  );
}
