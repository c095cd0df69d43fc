import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { hrefWith, navigate, place, type Query } from "../location.ts";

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

/** Puts its fields in the view's URL. */
export function QueryForm(props: Omit<FormProps, "onSubmit">): VNode {
  return <Form {...props} onSubmit={(fields) => navigate(hrefWith(fields))} />;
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
