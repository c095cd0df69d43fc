import type { AddCommands } from "../program.ts";

export const addClusterCommands: AddCommands = () => {};
