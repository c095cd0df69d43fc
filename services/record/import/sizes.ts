import { Problem } from "../../../model/problem.ts";

/** A bundle is one commit. These bound its memory, and how long the server is busy with it. */
export const BUNDLE_BYTES = 24 * 1024 * 1024;
export const BUNDLE_RUNS = 100;

/** A bundle holds many small runs or one large one, and a line that lists them. */
export function maxBundleBytes(maxFileBytes: number): number {
  return maxFileBytes + BUNDLE_BYTES + 1e6;
}

export function sizeOf({ files }: { files: { size: number }[] }): number {
  return files.reduce((sum, file) => sum + file.size, 0);
}

export function tooLarge(maxBytes: number, what = "it is"): Problem {
  return new Problem("too-large", `${what} larger than the limit of ${maxBytes / 1e6} MB`);
}

/** A run is recorded whole, so its files count together. */
export function checkSize(run: { files: { name: string; size: number }[] }, maxBytes: number): void {
  if (sizeOf(run) <= maxBytes) return;
  const names = run.files.map(({ name }) => name).join(", ");
  throw tooLarge(maxBytes, `${names}: ${run.files.length > 1 ? "together they are" : "it is"}`);
}
