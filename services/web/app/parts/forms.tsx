import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { refresh, useAction } from "../load.ts";
import { hrefWith, navigate, place, type Query } from "../location.ts";
import { Failure } from "./states.tsx";

const SETTLE_MS = 120;

interface FormProps {
  class?: string;
  /** Gets the fields by name. An empty one is undefined. */
  onSubmit(fields: Query): void;
  children: ComponentChildren;
}

export function Form({ onSubmit, ...rest }: FormProps): VNode {
  const submit = (event: Event): void => {
    event.preventDefault();
    const fields = [...new FormData(event.currentTarget as HTMLFormElement)];
    onSubmit(Object.fromEntries(fields.map(([name, value]) => [name, String(value).trim() || undefined])));
  };
  return <form {...rest} onSubmit={submit} />;
}

interface FieldProps {
  label: string;
  name: string;
  value?: string | number | undefined;
  placeholder?: string;
  required?: boolean;
  autofocus?: boolean;
  type?: "search" | "password";
}

/** Keeps what is typed into it until `value` changes. */
export function Field({ label, value = "", type, ...input }: FieldProps): VNode {
  const ref = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    ref.current!.value = String(value);
  }, [value]);
  return (
    <label class="field">
      <span>{label}</span>
      <input ref={ref} type={(type ?? "text") as "text"} autocomplete="off" spellcheck={false} {...input} />
    </label>
  );
}

/** A control's value, which goes into the URL once it has stopped changing for a moment. */
export function useSettling(name: string, settled: string): [value: string, set: (value: string) => void] {
  const [draft, setDraft] = useState<string>();
  useLayoutEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(() => {
      navigate(hrefWith({ [name]: draft }), { replace: true });
      setDraft(undefined);
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  return [draft ?? settled, setDraft];
}

/** Narrows a view as the user types. */
export function Filter({ label }: { label: string }): VNode {
  const [text, setText] = useSettling("filter", place.value.query.filter ?? "");
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={text}
      onInput={(event) => setText(event.currentTarget.value)}
    />
  );
}

interface DialogProps {
  title: string;
  /** On the button that opens it, and on the one that submits it. */
  verb: string;
  submit(fields: Query): Promise<unknown>;
  children: ComponentChildren;
}

/** A button that asks before it changes something. */
export function DialogButton(props: DialogProps): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        {props.verb}
      </button>
      {isOpen && <Dialog {...props} onClose={() => setOpen(false)} />}
    </>
  );
}

function Dialog({ title, verb, submit, onClose, children }: DialogProps & { onClose(): void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current!.showModal(), []);
  const action = useAction(async (fields: Query) => {
    await submit(fields);
    dialog.current?.close();
    refresh();
  });
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <Form class="column" onSubmit={action.run}>
        <h2>{title}</h2>
        {children}
        <Failure error={action.error} />
        <div class="row">
          <button type="button" class="push" onClick={() => dialog.current!.close()}>
            Cancel
          </button>
          <button type="submit" class="primary" aria-busy={action.busy}>
            {verb}
          </button>
        </div>
      </Form>
    </dialog>
  );
}
