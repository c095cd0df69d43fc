import type { StateFormat } from "../state-format.ts";

export const PULUMI_FORMATS: StateFormat[] = [];
