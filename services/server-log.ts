import { Problem } from "../model/problem.ts";

/** One line for the operator, on stderr. Never pass it a value from a state. */
export function logLine(message: string): void {
  process.stderr.write(`${new Date().toISOString()} ${message}\n`);
}

/** The message of an unexpected error can quote its input, so only its kind and place are given. */
export function describeFailure(error: unknown): string {
  if (error instanceof Problem) return error.message;
  if (!(error instanceof Error)) return "an unknown error";
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (syscall) return error.message;
  if (code?.startsWith("SQLITE_")) return `${code}: ${error.message}`;
  const frames = (error.stack ?? "").split("\n").filter((line) => /^ {4}at /.test(line));
  return [code ?? error.name, ...frames.slice(0, 6)].join("\n");
}
