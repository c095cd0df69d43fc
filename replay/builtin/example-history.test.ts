import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { exampleFolder, folderWith, ROOT, statetape, story } from "../../test/harness.ts";

const { deployments } = story();
const RULES = { a: "aws/no-instance-in-public-subnet", b: "aws/no-open-ssh", c: "version-never-decreases" };
const full = exampleFolder();
const statesAlone = folderWith(
  Object.fromEntries(
    deployments.map(({ deployment }) => [
      `${deployment}.tfstate`,
      readFileSync(join(full, deployment, "state.tfstate")),
    ]),
  ),
);

describe.each([
  ["the states alone", statesAlone],
  ["the full folders", full],
])("the example history, from %s", (_, folder) => {
  let findings;
  beforeAll(async () => {
    const data = ["--data", folderWith(), "--json"];
    await statetape([...data, "import", "shop-prod", folder]);
    const example = join(ROOT, "examples/policies/version-never-decreases.ts");
    ({ findings } = (await statetape([...data, "replay", "aws/*", "ownership/no-clobber", example])).json());
  });

  it.each(Object.entries(RULES))("has the offenders of rule %s, %s", (rule, name) => {
    const at = (number) => findings.filter(({ policy, from, to }) => policy === name && from <= number && number <= to);
    expect(
      deployments.map((_, i) =>
        at(i + 1)
          .map(({ address, verdict }) => `${verdict} ${address}`)
          .sort(),
      ),
    ).toEqual(
      deployments.map(({ ground_truth }) => ground_truth[rule].offenders.map((address) => `fail ${address}`).sort()),
    );
  });

  it("has one clobber", () => {
    expect(findings.filter(({ policy }) => policy === "ownership/no-clobber")).toMatchObject([
      {
        address: "aws_security_group.db",
        verdict: "fail",
        from: 13,
        to: 13,
        message: expect.stringContaining("db_metrics"),
      },
    ]);
  });

  it("leaves no built-in policy undecided", () => {
    expect(findings.filter(({ verdict }) => verdict !== "fail")).toEqual([]);
  });
});
