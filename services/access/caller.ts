import { ROLES, type Role } from "../../model/events.ts";
import { Problem } from "../../model/problem.ts";
import { matchesStack } from "./stack-name.ts";

/** Who is asking. */
export interface Caller {
  /** The actor of the events that it causes. */
  name: string;
  role: Role;
  /** Names or globs. Missing means every stack. */
  stacks?: string[] | undefined;
}

export function canSee({ stacks }: Caller, stack: string): boolean {
  return stacks === undefined || stacks.some((glob) => matchesStack(glob, stack));
}

/** Each role can do all that those before it can. */
export function authorize(caller: Caller, role: Role, stack?: string): void {
  if (ROLES.indexOf(caller.role) < ROLES.indexOf(role)) {
    throw new Problem("forbidden", `this needs the ${role} role, and the token "${caller.name}" is a ${caller.role}`);
  }
  if (stack !== undefined && !canSee(caller, stack)) {
    throw new Problem("forbidden", `the token "${caller.name}" is limited to other stacks than ${stack}`);
  }
}
