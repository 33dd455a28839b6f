// What stands around the views, in both shells.
import { dismiss, notices } from '../lib/notices.ts';
import type { Connection } from '../lib/shell.ts';
import type { LiveTeam } from '../lib/team.ts';
import { inPageWords } from '../lib/words.ts';
import { State } from './basics.tsx';
import { Visible } from './text.tsx';

const CONNECTION_TONES = { connecting: 'off', live: 'idle', reconnecting: 'waiting', refused: 'failed' };

export const Brand = () => (
  <a class="brand" href="#/">
    <svg viewBox="0 0 24 24" width="22" height="22" aria-hidden="true" stroke-width="2.6" stroke-linecap="round">
      <rect width="24" height="24" rx="6" fill="#2b2e36" />
      <path d="M7 17V9M12 17v-5" stroke="#fff" />
      <path d="M17 17V7" stroke="#f5a524" />
    </svg>
    Muster
  </a>
);

export const ConnectionState = ({ connection }: { connection: Connection }) => (
  <State words={connection} tone={CONNECTION_TONES[connection]} />
);

export const Warnings = ({ team, connection }: LiveTeam) => (
  <>
    {connection === 'reconnecting' && (
      <p class="notice" role="alert">
        Muster is not answering, so this may be out of date. If it does not come back, run <code>muster dashboard</code>
        .
      </p>
    )}
    {team?.system_warnings.map((text) => (
      <p class="notice" role="alert">
        {inPageWords(text)}
      </p>
    ))}
  </>
);

export const Notices = () => (
  <aside class="notices" aria-label="Notices" aria-live="polite">
    {notices.use().map((notice) => (
      <div class={notice.isProblem ? 'card failed' : 'card idle'} key={notice.text}>
        <span class="grow">
          <Visible text={notice.text} />
        </span>
        <button class="plain" onClick={() => dismiss(notice)}>
          Close
        </button>
      </div>
    ))}
  </aside>
);
