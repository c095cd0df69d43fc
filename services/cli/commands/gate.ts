import type { AddCommands } from "../program.ts";

export const addGateCommands: AddCommands = () => {};
