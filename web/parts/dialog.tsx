import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useAction } from '../lib/hooks.ts';
import { Problem } from './basics.tsx';

export interface Fields {
  /** Undefined if it was left empty. */
  text(name: string): string | undefined;
  isChecked(name: string): boolean;
}

interface DialogProps {
  title: string;
  confirm: string;
  destructive?: boolean;
  submit: (fields: Fields) => Promise<unknown>;
  children: ComponentChildren;
}

function fieldsOf(form: HTMLFormElement): Fields {
  const data = new FormData(form);
  return {
    text: (name) => (data.get(name) as string | null)?.trim() || undefined,
    isChecked: (name) => data.has(name),
  };
}

function FormDialog({ title, confirm, destructive, submit, children, onClose }: DialogProps & { onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const action = useAction();
  const titleId = useId();
  const close = () => dialog.current?.close();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const fields = fieldsOf(event.currentTarget);
          action.run(() => submit(fields).then(close));
        }}
      >
        <h2 id={titleId}>{title}</h2>
        {children}
        <Problem text={action.error} />
        <div class="buttons end">
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button class={destructive ? 'danger' : 'primary'} disabled={action.busy}>
            {action.busy ? 'Working…' : confirm}
          </button>
        </div>
      </form>
    </dialog>
  );
}

interface DialogButtonProps extends DialogProps {
  label: string;
  kind?: 'primary' | 'plain';
  /** Hides only the button: a dialog whose action changes the agent's state must stay to show a failure. */
  hidden?: boolean;
}

/** A button that asks before it acts: for details, or for confirmation. */
export function DialogButton({ label, kind, hidden, ...dialog }: DialogButtonProps) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" class={kind} hidden={hidden} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {label}
      </button>
      {isOpen && <FormDialog {...dialog} onClose={() => setOpen(false)} />}
    </>
  );
}

export const Field = ({ label, hint, children }: { label: string; hint?: string; children: ComponentChildren }) => (
  <label class="field">
    <span>
      {label} {hint && <small>{hint}</small>}
    </span>
    {children}
  </label>
);

export const Check = ({ name, children }: { name: string; children: ComponentChildren }) => (
  <label class="check">
    <input type="checkbox" name={name} />
    <span>{children}</span>
  </label>
);
