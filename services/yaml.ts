import { Problem } from "../model/problem.ts";

/** Reads YAML 1.2 or JSON. A number that would lose a leading zero or a digit is refused, never changed. */
export async function parseYaml(text: string, file: string): Promise<unknown> {
  const { LineCounter, parseDocument, visit } = await import("yaml");
  const lines = new LineCounter();
  const document = parseDocument(text, { lineCounter: lines, merge: true, stringKeys: true, prettyErrors: false });
  const refuse = (offset: number, cause: string): never => {
    throw new Problem("invalid", `${file}, line ${lines.linePos(offset).line}: ${cause}`);
  };
  for (const error of document.errors) refuse(error.pos[0], error.message);
  visit(document, {
    Scalar(_, { value, source = "", range }) {
      const changed = /^[-+]?0\d/.test(source) || (/^[-+]?\d+$/.test(source) && !Number.isSafeInteger(value));
      if (typeof value === "number" && changed) refuse(range![0], "this number would lose digits; put it in quotes");
    },
  });
  try {
    return document.toJS();
  } catch (error) {
    throw new Problem("invalid", `${file}: ${(error as Error).message}`);
  }
}
