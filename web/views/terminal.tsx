import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../src/core/errors.ts';
import { call } from '../lib/api.ts';
import { useIsInView, useLoaded } from '../lib/hooks.ts';
import type { openScreen } from '../lib/screen.ts';
import { shell } from '../lib/shell.ts';
import { Empty, Pending, Problem } from '../parts/basics.tsx';

/** Sends keys in order. One that fails is not sent again, since by then it might answer another dialog. */
function typistFor(agent_name: string, onFailure: (error: unknown) => void): (keys: string) => void {
  let [waiting, isSending] = ['', false];
  const drain = async () => {
    while (waiting !== '') {
      const keys = waiting;
      waiting = '';
      await call('type_in_terminal', { agent_name, keys }, { patienceMs: 0 });
    }
  };
  return (keys) => {
    waiting += keys;
    if (isSending) return;
    isSending = true;
    drain()
      .catch(onFailure)
      .finally(() => ([waiting, isSending] = ['', false]));
  };
}

export function LiveTerminal({ name, isHeadless, mayType }: { name: string; isHeadless: boolean; mayType: boolean }) {
  const box = useRef<HTMLDivElement>(null);
  const display = useRef<ReturnType<typeof openScreen>>(null);
  const [hasScreen, setHasScreen] = useState<boolean | null>(null);
  const [isTyping, setTyping] = useState(false);
  const [failure, setFailure] = useState<string | null>(null);
  const isInView = useIsInView();
  // xterm.js is larger than all the rest of the page.
  const { value: drawing, error } = useLoaded(() => import('../lib/screen.ts'), []);
  useEffect(() => {
    if (!drawing || !isInView || !box.current) return;
    const onKeys = typistFor(name, (cause) => {
      opened.stopTyping();
      setFailure(messageOf(cause));
    });
    const opened = (display.current = drawing.openScreen(box.current, { onKeys, onLeave: () => setTyping(false) }));
    const stop = shell.followScreen(name, (screen) => {
      setHasScreen(screen !== null);
      if (screen === null) opened.stopTyping();
      else opened.draw(screen);
    });
    return () => {
      stop();
      opened.stopTyping();
      opened.close();
    };
  }, [drawing, isInView, name]);
  const startTyping = () => {
    display.current?.startTyping();
    setFailure(null);
    setTyping(true);
  };
  return (
    <>
      {hasScreen === null && <Pending error={error} />}
      {hasScreen === false && (
        <div class="card">
          <Empty title="No terminal">{name} has one only while it runs.</Empty>
        </div>
      )}
      {hasScreen && isHeadless && (
        <p class="quiet">{name} is headless, so this only shows its conversation. Edit moves it into a tab.</p>
      )}
      {hasScreen && !isHeadless && (
        <div class="buttons">
          {mayType && (
            <button disabled={isTyping} onClick={startTyping}>
              Type in this terminal
            </button>
          )}
          <span class="quiet" role="status">
            {isTyping
              ? `Your keys go to ${name}. Press Ctrl+] or click elsewhere to stop.`
              : mayType
                ? 'Until you do, it takes no keys.'
                : 'To type here, set trust_chat_view in config.json, or run “muster dashboard”.'}
          </span>
        </div>
      )}
      <Problem text={failure} />
      <div
        class={isTyping ? 'screen typing' : 'screen'}
        hidden={hasScreen === false}
        role="region"
        aria-label={`${name}’s terminal`}
        tabIndex={0}
      >
        <div ref={box} />
      </div>
    </>
  );
}
