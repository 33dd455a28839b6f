// When a card goes, the next slides under the pointer. So a button that has just moved or appeared takes no click.

const SETTLE_MS = 600;
const GUARDED = '.need button, button.acts';

export function guardMovingButtons(): void {
  const seen = new WeakMap<Element, { place: string; timer?: ReturnType<typeof setTimeout> }>();
  const look = (hasScrolled: boolean) => {
    for (const button of document.querySelectorAll(GUARDED)) {
      const { x, y } = button.getBoundingClientRect();
      const place = `${Math.round(x)} ${Math.round(y)}`;
      const before = seen.get(button);
      seen.set(button, { ...before, place });
      if (before && (hasScrolled || before.place === place)) continue;
      clearTimeout(before?.timer);
      button.setAttribute('aria-disabled', 'true');
      seen.set(button, { place, timer: setTimeout(() => button.removeAttribute('aria-disabled'), SETTLE_MS) });
    }
  };
  new MutationObserver(() => look(false)).observe(document.body, {
    childList: true,
    characterData: true,
    subtree: true,
  });
  // The user moved these themselves.
  for (const type of ['scroll', 'resize']) addEventListener(type, () => look(true), { capture: true, passive: true });
  addEventListener(
    'click',
    (event) => {
      // A key goes to the button that has the focus, wherever that is.
      const isPointer = event.detail > 0;
      if (isPointer && event.target instanceof Element && event.target.closest('button[aria-disabled]'))
        event.stopPropagation();
    },
    { capture: true },
  );
}
