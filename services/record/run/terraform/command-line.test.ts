import { expect, test } from "vitest";
import { CommandLine } from "./command-line.ts";

const read = (text, env = {}) => new CommandLine(text.split(" "), env);

test("divides an apply's options between the plan and the apply", () => {
  const line = read("tofu -chdir=x destroy -target a.b --lock-timeout=5s -auto-approve -var a=1 -refresh=false");
  expect(line.planArgs).toEqual([
    "-destroy",
    "-target=a.b",
    "-lock-timeout=5s",
    "-var=a=1",
    "-refresh=false",
    "-detailed-exitcode",
  ]);
  expect(line.applyArgs).toEqual(["-lock-timeout=5s", "-auto-approve"]);
  expect([line.folder, line.variables, line.savedPlan]).toEqual(["x", ["-var=a=1"], undefined]);
});

test("the last value of an option counts, and the command line comes after the environment", () => {
  const env = { TF_CLI_ARGS_apply: `-auto-approve -var="a=\\"b c\\"" -var d=e\\ f` };
  const line = read("tofu apply -auto-approve=false", env);
  expect(line.isOn("auto-approve")).toBe(false);
  expect(line.variables).toEqual(['-var=a="b c"', "-var=d=e f"]);
});

test.each([
  ["tofu apply saved -auto-approve", "options go first"],
  ["tofu destroy saved", "only apply takes a saved plan"],
  ["tofu apply -out=x", "an option of plan"],
  ["tofu apply -json", "needs -auto-approve"],
  ["tofu plan -var", "needs a value"],
])("refuses %s", (text, cause) => expect(() => read(text)).toThrow(cause));
