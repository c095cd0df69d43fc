import type { AddCommands } from "../program.ts";

export const addAuditCommands: AddCommands = () => {};
