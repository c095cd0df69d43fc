// Turns the messages of `apply -json` back into what a person would have seen.
import { parseJson, stringifyJson } from "../../../../model/json.ts";
import { type Attributes, isObject, member, type Value } from "../../../../model/value.ts";
import { isTerraformMessage } from "../../terraform/transcript.ts";

/** What an apply says again, after its plan has said it. */
export const REPEATED = new Set<Value | undefined>(["version", "planned_change"]);

/** Undefined for any other line, such as the report of a crash. */
export function parseMessage(line: string): Attributes | undefined {
  if (!line.startsWith("{")) return undefined;
  try {
    const message = parseJson(line) as Attributes;
    return isTerraformMessage(message) ? message : undefined;
  } catch {
    return undefined;
  }
}

export function showMessage(message: Attributes): string {
  if (REPEATED.has(message.type)) return "";
  const text = String(message["@message"] ?? "");
  if (message.type === "outputs") return showOutputs(message.outputs);
  if (message.type === "diagnostic") return `\n${[text, ...diagnosticParts(message.diagnostic)].join("\n\n")}\n\n`;
  if (message.type === "change_summary") return `\n${text}\n`;
  // When a state can be saved nowhere, this is its only copy.
  return message.state ? `${text}\n${stringifyJson(message.state)}\n` : `${text}\n`;
}

function showOutputs(outputs: Value | undefined): string {
  const lines = Object.entries(isObject(outputs) ? outputs : {}).map(([name, output]) => {
    return `${name} = ${member(output, "sensitive") ? "<sensitive>" : stringifyJson(member(output, "value") ?? null, 2)}\n`;
  });
  return lines.length > 0 ? `\nOutputs:\n\n${lines.join("")}` : "";
}

function diagnosticParts(diagnostic: Value | undefined): string[] {
  const [address, range, snippet] = ["address", "range", "snippet"].map((name) => member(diagnostic, name));
  const place = [
    address && `  with ${address},`,
    range && `  on ${member(range, "filename")} line ${member(member(range, "start"), "line")}:`,
    snippet && `  ${member(snippet, "start_line")}: ${member(snippet, "code")}`,
  ];
  return [place.filter(Boolean).join("\n"), String(member(diagnostic, "detail") ?? "").trimEnd()].filter(Boolean);
}
