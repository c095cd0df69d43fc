import { execFileSync } from "node:child_process";

export default function setup() {
  // Workers and the CLI run from the built program.
  execFileSync(process.execPath, ["scripts/build.js"], { stdio: "inherit" });
}
