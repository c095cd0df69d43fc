import type { AddCommands } from "../program.ts";

export const addPolicyCommands: AddCommands = () => {};
