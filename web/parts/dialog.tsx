import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { readDraft, saveDraft } from '../lib/drafts.ts';
import { useAction } from '../lib/hooks.ts';
import { Problem } from './basics.tsx';

export interface Fields {
  /** Undefined if it was left empty. */
  text(name: string): string | undefined;
  /** With its spaces. */
  exact(name: string): string;
  number(name: string): number | undefined;
  lines(name: string): string[];
  isChecked(name: string): boolean;
  /** What follows this in the names of the boxes that are ticked. */
  checkedAfter(prefix: string): string[];
  /** The user has edited it, or a field whose name starts so. Only such fields should replace a stored value. */
  isEdited(name: string): boolean;
}

/** A dialog stays open if its `submit` gives this. */
export const STAY_OPEN = Symbol('stay open');

interface DialogProps {
  title: string;
  confirm: string;
  /** What is ticked in such a dialog is never kept for the next time. */
  destructive?: boolean;
  wide?: boolean;
  /** Tells its draft from those of other dialogs with this title. */
  draftOf?: string;
  submit: (fields: Fields) => Promise<unknown>;
  /** It has been edited or closed. */
  onEdit?: () => void;
  children: ComponentChildren;
}

type Edits = Record<string, string | boolean>;
type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

function fieldsOf(form: HTMLFormElement, edits: Edits): Fields {
  const data = new FormData(form);
  const exact = (name: string) => (data.get(name) as string | null) ?? '';
  const text = (name: string) => exact(name).trim() || undefined;
  return {
    exact,
    text,
    number: (name) => (text(name) ? Number(text(name)) : undefined),
    lines: (name) =>
      exact(name)
        .split('\n')
        .map((line) => line.trim())
        .filter(Boolean),
    isChecked: (name) => data.has(name),
    checkedAfter: (prefix) =>
      [...data.keys()].flatMap((name) => (name.startsWith(prefix) ? name.slice(prefix.length) : [])),
    isEdited: (name) => Object.keys(edits).some((edited) => edited.startsWith(name)),
  };
}

function FormDialog(props: DialogProps & { onClose: () => void }) {
  const { title, confirm, destructive, wide, draftOf = '', submit, onEdit, children, onClose } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const form = useRef<HTMLFormElement>(null);
  const action = useAction();
  const titleId = useId();
  const key = `form ${title} ${draftOf}`;
  const edits = useRef<Edits>({ ...readDraft<Edits>(key) }).current;
  useLayoutEffect(() => {
    for (const [name, value] of Object.entries(edits))
      Object.assign(form.current?.elements.namedItem(name) ?? {}, {
        [typeof value === 'boolean' ? 'checked' : 'value']: value,
      });
    dialog.current?.showModal();
  }, []);
  const noteEdit = ({ target }: Event) => {
    const control = target as Control;
    if (!control.name) return;
    edits[control.name] = 'checked' in control && control.type === 'checkbox' ? control.checked : control.value;
    if (!destructive) saveDraft(key, edits);
    onEdit?.();
  };
  const finish = () => {
    saveDraft(key, undefined);
    dialog.current?.close();
  };
  // A sandboxed frame may never submit a form, so the button and Enter do it themselves.
  const send = (event: Event) => {
    event.preventDefault();
    if (action.busy || !form.current?.reportValidity()) return;
    const fields = fieldsOf(form.current, edits);
    action.run(async () => (await submit(fields)) === STAY_OPEN || finish());
  };
  const isInField = ({ target }: Event) => target instanceof HTMLInputElement && target.name !== '';
  return (
    <dialog ref={dialog} class={wide ? 'wide' : undefined} aria-labelledby={titleId} onClose={onClose}>
      <form
        ref={form}
        onInput={noteEdit}
        onSubmit={(event) => event.preventDefault()}
        onKeyDown={(event) => event.key === 'Enter' && !event.isComposing && isInField(event) && send(event)}
      >
        <h2 id={titleId}>{title}</h2>
        {children}
        <footer class="stack">
          <Problem text={action.error} />
          <div class="buttons end">
            <button type="button" onClick={action.busy ? () => dialog.current?.close() : finish}>
              {action.busy ? 'Hide' : 'Cancel'}
            </button>
            <button type="button" class={destructive ? 'danger' : 'primary'} disabled={action.busy} onClick={send}>
              {action.busy ? 'Working…' : confirm}
            </button>
          </div>
        </footer>
      </form>
    </dialog>
  );
}

interface DialogButtonProps extends DialogProps {
  label: string;
  kind?: 'primary' | 'plain' | undefined;
  /** Hides only the button: a dialog whose action changes the agent's state must stay to show a failure. */
  hidden?: boolean;
}

/** A button that asks before it acts: for details, or for confirmation. Esc keeps what was typed, and Cancel drops it. */
export function DialogButton({ label, kind, hidden, ...dialog }: DialogButtonProps) {
  const [isOpen, setOpen] = useState(false);
  const close = () => {
    setOpen(false);
    dialog.onEdit?.();
  };
  return (
    <>
      <button type="button" class={kind} hidden={hidden} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {label}
      </button>
      {isOpen && <FormDialog {...dialog} onClose={close} />}
    </>
  );
}

interface FieldProps {
  label: string;
  hint?: string;
  children: ComponentChildren;
}

export const Field = ({ label, hint, children }: FieldProps) => (
  <label class="field">
    <span>
      {label} {hint && <small>{hint}</small>}
    </span>
    {children}
  </label>
);

interface ChoiceProps extends Omit<FieldProps, 'children'> {
  name: string;
  /** Words by value. */
  options: Record<string, string>;
  chosen?: string | undefined;
}

export const Choice = ({ name, options, chosen, ...field }: ChoiceProps) => (
  <Field {...field}>
    <select name={name}>
      {Object.entries(options).map(([value, words]) => (
        <option key={value} value={value} selected={value === chosen}>
          {words}
        </option>
      ))}
    </select>
  </Field>
);

export const Dollars = (props: { label: string; hint?: string; amount?: number | null; above?: number }) => (
  <Field label={props.label} hint={props.hint}>
    <input
      name="budget"
      type="number"
      step="any"
      required={props.above !== undefined}
      min={Math.ceil(100 * (props.above ?? 0) + 0.01) / 100}
      defaultValue={props.amount ?? ''}
    />
  </Field>
);

export const Check = ({ name, isOn, children }: { name: string; isOn?: boolean; children: ComponentChildren }) => (
  <label class="check">
    <input type="checkbox" name={name} defaultChecked={isOn} />
    <span>{children}</span>
  </label>
);
