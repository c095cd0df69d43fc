import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { stringifyJson } from "../../../../../model/json.ts";
import type { Reply } from "../../../../api/client.ts";
import type { Query } from "../../location.ts";
import { Field } from "../../parts/forms.tsx";
import { NEW, type Side, STARTER } from "./side.ts";

/** No policy can have this name. */
const WRITTEN = " ";

interface Props {
  side: Side;
  query: Query;
  catalogue: Reply<"GET /policies">;
}

export function Chooser({ side, query, catalogue: { published, builtIn } }: Props): VNode {
  const isNew = side === NEW;
  const given = query[side.source] ? WRITTEN : query[side.policy];
  const [choice, setChoice] = useState(given ?? (isNew ? (published[0] ?? builtIn[0]!).name : ""));
  const versions = published.flatMap(({ name, version }) =>
    Array.from({ length: version }, (_, back) => (back === 0 ? name : `${name}@${version - back}`)),
  );
  const names = builtIn.map(({ name }) => name).filter((name) => !versions.includes(name));
  const families = [...new Set(builtIn.map(({ name }) => name.replace(/\/.*/, "/*")))].filter((name) =>
    name.endsWith("*"),
  );
  const groups = { Published: versions, "Built in": [...families, ...names] };
  const facts = [...published, ...builtIn].find(({ name }) => name === choice);
  const isListed = ["", WRITTEN, ...Object.values(groups).flat()].includes(choice);
  return (
    <div class="column">
      <div class="fields">
        <label class="field">
          <span>{isNew ? "Policy" : "Compare with an old version"}</span>
          <select name={side.policy} value={choice} onChange={(event) => setChoice(event.currentTarget.value)}>
            {!isNew && <option value="">No comparison</option>}
            <option value={WRITTEN}>Write a policy…</option>
            {!isListed && <option>{choice}</option>}
            {Object.entries(groups).map(([label, options]) => (
              <optgroup key={label} label={label} hidden={options.length === 0}>
                {options.map((name) => (
                  <option key={name}>{name}</option>
                ))}
              </optgroup>
            ))}
          </select>
        </label>
        {choice !== "" && (
          <Field
            key={choice}
            label={isNew ? "Settings, as JSON" : "Old settings, as JSON"}
            name={side.config}
            value={choice === given ? query[side.config] : undefined}
            placeholder={stringifyJson(facts?.config ?? {})}
          />
        )}
      </div>
      {facts && <small>{facts.description}</small>}
      {choice === WRITTEN && <Editor side={side} source={query[side.source] ?? query[NEW.source] ?? STARTER} />}
    </div>
  );
}

function Editor({ side, source }: { side: Side; source: string }): VNode {
  const [text, setText] = useState(source);
  useLayoutEffect(() => setText(source), [source]);
  return (
    <label class="field">
      <span>{side === NEW ? "Source" : "Old source"}, in TypeScript (Ctrl+Enter runs it)</span>
      <textarea
        name={side.source}
        value={text}
        rows={Math.min(30, text.split("\n").length + 1)}
        spellcheck={false}
        required
        onInput={(event) => setText(event.currentTarget.value)}
        onKeyDown={(event) => {
          if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.form!.requestSubmit();
        }}
      />
    </label>
  );
}
