// Nothing can trap `===`. So a bundle that has read a secret gets a twin, which reports what it compares.
import { createRequire } from "node:module";
import type { AnyNode } from "acorn";
import { WATCHER } from "./protocol.ts";

const SEARCHES = ["includes", "indexOf", "lastIndexOf", "has", "get"];

/** The same code, with calls of the guest's `Watcher` around the operands that a secret must not be. */
export function watchComparisons(code: string): string {
  // Few policies read a secret, so the parser is loaded late.
  const { parse } = createRequire(import.meta.url)("acorn") as typeof import("acorn");
  const edits: [at: number, text: string][] = [];
  const notes = new Map<AnyNode, [before: string, after: string]>();
  let site = 0;
  const wrap = (node: AnyNode | undefined, method: string, after = ""): void => {
    if (!node || node.type === "SpreadElement" || node.type === "Super") return;
    notes.set(node, [` ${WATCHER}.${method}(${site},`, `)${after}`]);
  };
  const visit = (node: AnyNode): void => {
    const [before, after] = notes.get(node) ?? ["", ""];
    edits.push([node.start, before]);
    site++;
    if (node.type === "BinaryExpression" && ["===", "!=="].includes(node.operator)) {
      wrap(node.left, "left");
      wrap(node.right, "right");
    } else if (node.type === "SwitchStatement") {
      wrap(node.discriminant, "left");
      for (const { test } of node.cases) wrap(test ?? undefined, "right");
    } else if (node.type === "UnaryExpression" && node.operator === "typeof") {
      // `typeof` alone can name a variable that does not exist.
      const name = node.argument.type === "Identifier" && node.argument.name;
      if (name) notes.set(node.argument, [`(typeof ${name}=="undefined"?void 0:${WATCHER}.kind(0,`, "))"]);
      else wrap(node.argument, "kind");
    } else if (node.type === "CallExpression" && node.callee.type === "MemberExpression") {
      const [{ object, property, optional, computed }, [first, second]] = [node.callee, node.arguments];
      const method = !computed && property.type === "Identifier" ? property.name : "";
      if (method === "isArray") wrap(first, "kind");
      else if (method === "is" || SEARCHES.includes(method)) {
        // The call around the object would otherwise end an optional chain.
        wrap(method === "is" ? first : object, "left", method === "is" || optional ? "" : "?");
        wrap(method === "is" ? second : first, "right");
      }
    }
    for (const inner of Object.values(node).flat()) if (inner?.type) visit(inner);
    edits.push([node.end, after]);
  };
  visit(parse(code, { ecmaVersion: "latest", preserveParens: true }));
  const made = edits.filter(([, text]) => text).sort(([a], [b]) => a - b);
  return made.map(([at, text], i) => code.slice(made[i - 1]?.[0], at) + text).join("") + code.slice(made.at(-1)?.[0]);
}
