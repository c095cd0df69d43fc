import type { AddCommands } from "../program.ts";

export const addEngineCommands: AddCommands = () => {};
