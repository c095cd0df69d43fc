import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { refresh, useAction } from "../load.ts";
import type { Query } from "../location.ts";
import { Form } from "./forms.tsx";
import { Failure } from "./states.tsx";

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
