import type { VNode } from "preact";
import { dismissal, signIn } from "../api.ts";
import { useAction } from "../load.ts";
import { Field, Form } from "../parts/forms.tsx";
import { Failure } from "../parts/states.tsx";
import { Heading } from "../parts/text.tsx";

export function SignIn(): VNode {
  const action = useAction(signIn);
  return (
    <main class="sign-in">
      <Form class="card padded column" onSubmit={({ token = "" }) => action.run(token)}>
        <span class="brand">
          <img src="/assets/logo.svg" alt="" /> statetape
        </span>
        <Heading title="Sign in" />
        <Field label="Token" name="token" type="password" placeholder="stp_…" required autofocus />
        <Failure error={action.error ?? dismissal.value} />
        <button type="submit" class="primary" aria-busy={action.busy}>
          Sign in
        </button>
        <p class="muted">A new server prints an admin token once. An admin makes others with:</p>
        <pre>statetape token create NAME --role reader</pre>
      </Form>
    </main>
  );
}
