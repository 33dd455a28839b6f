import { useEffect, useRef, useState } from 'preact/hooks';
import type { ScreenFrame } from '../../src/daemon/dashboard/state.ts';
import { follow } from '../lib/api.ts';
import { useIsInView, useLoaded } from '../lib/hooks.ts';
import { Empty, Pending } from '../parts/basics.tsx';

export function LiveTerminal({ name }: { name: string }) {
  const box = useRef<HTMLDivElement>(null);
  const [hasScreen, setHasScreen] = useState<boolean | null>(null);
  const isInView = useIsInView();
  // xterm.js is larger than all the rest of the page.
  const { value: drawing, error } = useLoaded(() => import('../lib/screen.ts'), []);
  useEffect(() => {
    if (!drawing || !isInView || !box.current) return;
    const display = drawing.openScreen(box.current);
    const stop = follow<ScreenFrame>(`terminal/${name}`, ({ screen }) => {
      setHasScreen(screen !== null);
      if (screen !== null) display.draw(screen);
    });
    return () => {
      stop();
      display.close();
    };
  }, [drawing, isInView, name]);
  return (
    <>
      {hasScreen === null && <Pending error={error} />}
      {hasScreen === false && (
        <div class="card">
          <Empty title="No terminal">{name} has one only while it runs.</Empty>
        </div>
      )}
      <div class="screen" hidden={hasScreen === false} role="region" aria-label={`${name}’s terminal`} tabIndex={0}>
        <div ref={box} />
      </div>
      {hasScreen && (
        <p class="quiet">
          This view is read-only. To type in it, run <code>muster attach {name}</code>.
        </p>
      )}
    </>
  );
}
