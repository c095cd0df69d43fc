import type { VNode } from "preact";
import { parseJson, stringifyJson } from "../../../../model/json.ts";
import { printable } from "../../../cli/text.ts";
import { Badge } from "./text.tsx";

const SECRET = /\{\n\s*"\$secret": "(\w{6})\w*"\n\s*\}/;

interface Props {
  value?: unknown;
  /** The other side of a change. The lines that it lacks are marked. */
  against?: unknown;
}

export function Value({ value = null, against }: Props): VNode {
  const [own, other] = [value, against].map((side) => typeof side === "string" && unfolded(side));
  // Two texts that differ only in their spacing must not look the same.
  if (own && own !== other) return <Lines text={own} against={other} />;
  return <Json value={value} />;
}

/** So that null differs from "null". A secret shows the start of its digest, which tells when it changed. */
function Json({ value }: { value: unknown }): VNode {
  const parts = stringifyJson(value, 2).split("\n").map(printable).join("\n").split(SECRET);
  return (
    <code class={value === null ? "value muted" : "value"}>
      {parts.map((part, index) => (index % 2 === 0 ? part : <Badge word="secret">secret {part}</Badge>))}
    </code>
  );
}

function Lines({ text, against }: { text: string; against: string | false | undefined }): VNode {
  const others = against && new Set(against.split("\n"));
  return (
    <code class="value">
      {text
        .split("\n")
        .map((line) => [others && !others.has(line) ? <mark>{printable(line)}</mark> : printable(line), "\n"])}
    </code>
  );
}

/** A text that holds a JSON document or several lines, as Terraform's plans show it. */
function unfolded(text: string): string | undefined {
  if (/^\s*[{[]/.test(text)) {
    try {
      return `jsonencode(${stringifyJson(parseJson(text), 2)})`;
    } catch {
      // It only starts like one.
    }
  }
  return text.includes("\n") ? `<<EOT\n${text}\nEOT` : undefined;
}
