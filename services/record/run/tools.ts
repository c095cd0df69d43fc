import { basename } from "node:path";
import { Problem } from "../../../model/problem.ts";
import type { CreateTool } from "./tool.ts";

/** A program is known by how its name starts, so `tofu-1.11` and `/opt/bin/terraform` are too. */
export async function loadTool(program: string): Promise<CreateTool> {
  const name = basename(program);
  if (/^(?:(?:open)?tofu|terraform)/.test(name)) return (await import("./terraform/tool.ts")).createTerraformTool;
  if (name.startsWith("pulumi")) return (await import("../pulumi/tool.ts")).createPulumiTool;
  throw new Problem("invalid", `cannot record ${name}: the command must start with tofu, terraform or pulumi`);
}
