import { useMemo, useState } from 'preact/hooks';
import { failingPart } from '../../src/core/check-log.ts';
import { counted } from '../../src/core/text.ts';
import { call } from '../lib/api.ts';
import { useLoaded, useTicks } from '../lib/hooks.ts';
import { Pending } from '../parts/basics.tsx';
import { Scroller } from '../parts/scroller.tsx';
import { Code } from '../parts/text.tsx';

const LIVE_MS = 500;

/** A progress bar draws over its line again and again, and only the last is worth reading. */
const asSeen = (log: string): string =>
  log
    .split('\n')
    .map((line) => line.replace(/\r+$/, '').split('\r').at(-1))
    .join('\n');

export function LiveLog({ sessionId }: { sessionId: string }) {
  const { value } = useLoaded(() => call('read_check_log', { session_id: sessionId }), [useTicks(LIVE_MS)]);
  if (!value?.log) return null;
  return (
    <Scroller label="The check’s output so far" follows>
      <Code text={asSeen(value.log)} />
    </Scroller>
  );
}

export const useCheckLog = (sessionId: string, checkId: string | null) =>
  useLoaded(
    async () => (checkId ? (await call('read_check_log', { session_id: sessionId, check_id: checkId })).log : null),
    [checkId],
  );

/** It opens at the failures, which may be far from either end. */
export function CheckLog({ value, error }: ReturnType<typeof useCheckLog>) {
  const [isWhole, setWhole] = useState(false);
  const [log, part] = useMemo(() => [asSeen(value ?? ''), failingPart(asSeen(value ?? ''))], [value]);
  const shown = useMemo(() => <Code text={isWhole ? log : part} />, [log, isWhole]);
  if (value === undefined) return <Pending error={error} />;
  if (value === null) return <p class="quiet">Its log is no longer kept.</p>;
  return (
    <>
      <Scroller label="The check’s log">{shown}</Scroller>
      {part !== log && (
        <div class="buttons">
          <button onClick={() => setWhole(!isWhole)}>
            {isWhole ? 'Show only the failures' : `Show the whole log (${counted(log.split('\n').length, 'line')})`}
          </button>
        </div>
      )}
    </>
  );
}
