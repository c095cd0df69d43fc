import { createInterface } from "node:readline";

/** Asks, and reads one line. Only "yes" approves: the end of input and an interrupt do not. */
export async function askApproval(
  question: string,
  signal: AbortSignal,
  print = (text: string): unknown => process.stderr.write(text),
): Promise<boolean> {
  print(`\n${question}\n  Only 'yes' will be accepted to approve.\n\n  Enter a value: `);
  const lines = createInterface({ input: process.stdin, terminal: false, signal });
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  // An input that stays open would keep this process alive.
  process.stdin.destroy();
  print("\n");
  return value?.trim() === "yes";
}
