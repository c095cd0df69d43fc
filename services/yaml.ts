import { Problem } from "../model/problem.ts";

/** Reads YAML 1.2 or JSON. A number that would lose a leading zero or a digit is refused, never changed. */
export async function parseYaml(text: string, file: string): Promise<unknown> {
  const { LineCounter, parseDocument, visit } = await import("yaml");
  const lines = new LineCounter();
  const document = parseDocument(text, { lineCounter: lines, merge: true, stringKeys: true, prettyErrors: false });
  const refuse = (offset: number, cause: string): never => {
    throw new Problem("invalid", `${file}, line ${lines.linePos(offset).line}: ${cause}`);
  };
  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document)) refuse(alias.range![0], "* starts an alias of no anchor; put the text in quotes");
    },
    Scalar(_, { value, source = "", range }) {
      const changed = /^[-+]?0\d/.test(source) || (/^[-+]?\d+$/.test(source) && !Number.isSafeInteger(value));
      if (typeof value === "number" && changed) refuse(range![0], "this number would lose digits; put it in quotes");
    },
  });
  for (const { pos, code, message } of document.errors)
    refuse(pos[0], code === "MULTIPLE_DOCS" ? "a second document starts here; give only one" : message);
  try {
    return document.toJS();
  } catch (error) {
    throw new Problem("invalid", `${file}: ${(error as Error).message}`);
  }
}
