import picomatch from "picomatch";
import { Problem } from "../../model/problem.ts";

const STACK_NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}._-]{0,199}$/u;

export function checkStackName(name: string): string {
  if (STACK_NAME.test(name)) return name;
  throw new Problem(
    "invalid",
    'a stack\'s name has up to 200 letters, digits, "_", "." and "-", and starts with neither of the last two',
  );
}

export function matchesStack(glob: string, name: string): boolean {
  return glob === name || picomatch.isMatch(name, glob, { nonegate: true });
}
