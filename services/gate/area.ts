import * as z from "zod";
import type { Area } from "../area.ts";
import { strictness } from "./schemas.ts";

export const gateSettings = { gate: z.strictObject(strictness).optional() };

export const gateArea: Area = { stackSettings: gateSettings };
