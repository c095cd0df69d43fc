import type { AddCommands } from "../program.ts";

export const addDriftCommands: AddCommands = () => {};
