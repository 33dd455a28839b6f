import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

interface ScrollerProps {
  label: string;
  /** It stays at its end as it grows, unless the reader has scrolled up. */
  follows?: boolean;
  children: ComponentChildren;
}

/** Keeps the buttons below long content in reach, and says that there is more than it shows. */
export function Scroller({ label, follows, children }: ScrollerProps) {
  const box = useRef<HTMLDivElement>(null);
  const [hasMore, setHasMore] = useState(false);
  const measure = () => {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = box.current ?? {};
    setHasMore(scrollHeight - scrollTop - clientHeight > 8);
  };
  useLayoutEffect(() => {
    if (follows && !hasMore) box.current?.scrollTo(0, box.current.scrollHeight);
    measure();
  }, [children]);
  return (
    <div class="scroller">
      <div ref={box} role="group" aria-label={label} tabIndex={0} onScroll={measure}>
        {children}
      </div>
      {hasMore && <span class="more">Scroll for more ↓</span>}
    </div>
  );
}
