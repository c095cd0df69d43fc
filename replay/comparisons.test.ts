import { beforeAll, expect, it } from "vitest";
import { openApp } from "../test/harness.ts";
import { uploaded } from "../test/policies.ts";
import { marking, stateOf } from "../test/states.ts";

const CASES = [
  ["a.password === a.user", "unknown"],
  ["a.password === a.user + a.port", "unknown"],
  ["a.user.toUpperCase() !== (a.none ?? a.password)", "unknown"],
  ["a.password === a.port", "unknown"],
  ["[a.user + 1, a.user + 2].includes(a.password)", "unknown"],
  ["Object.values(a).indexOf(a.user + 1) >= 0", "unknown"],
  ["new Set([a.user + 1]).has(a.password)", "unknown"],
  ["new Map([[a.user + 1, true]]).get(a.password)", "unknown"],
  ["Object.is(a.password, a.user + 1)", "unknown"],
  ["(() => { switch (a.password) { case a.user + 1: return true; } })()", "unknown"],
  ["a.none?.list.includes(1) || a.password === a.user + 1", "unknown"],
  ["typeof window !== 'undefined' || a.password === a.user + 1", "unknown"],
  ["!isSecret(a.password) || a.password === 'changeme'", "unknown"],
  ["Object.values(a).some((value) => typeof value === 'string' && /A[K]I\\d/.test(value))", "unknown"],
  ["Array.isArray(a.password) && a.password.length > 99", "unknown"],
  ["Object.values(a).some((value) => !isSecret(value) && typeof value === 'string' && value === 'x')", "pass"],
  ["a.password === a.user + 1 || a.port === 22", "fail"],
  ["typeof a.password !== 'string'", "unknown"],
  ["a.password === a.copy", "fail"],
  ["[a.copy].includes(a.password)", "fail"],
  ["a.password === '' || a.password === null || a.password === undefined || a.password !== a.copy", "pass"],
  ["a.password && a.user === a.user + 1", "pass"],
];

let findings;
beforeAll(async () => {
  const app = await openApp();
  const password = "correct-horse-battery";
  await app.write("app", stateOf({ "t_a.x": { user: "admin", port: 22, password, copy: password } }));
  const policies = CASES.map(
    ([condition], index) =>
      `{ name: "p${index}", types: ["t_a"], check({ resource: { attributes: a }, fail }) { if (${condition}) fail("bad"); } }`,
  );
  const source = `import { isSecret } from "statetape/policy"; export default [${policies}];`;
  ({ findings } = await app.client.call("POST /replays", { body: { policies: await uploaded(source) } }));
});

it.each(CASES.map((each, index) => [...each, index]))("a secret in `%s` gives %s", (_, verdict, index) => {
  expect(findings.find(({ policy }) => policy === `p${index}`)?.verdict ?? "pass").toBe(verdict);
});

it("gives unknown in a built-in policy too", async () => {
  const app = await openApp();
  const acl = (bucket, more) => ({ bucket, acl: "public-read", ...more });
  const hidden = acl("b", { $instance: marking("acl") });
  await app.write(
    "app",
    stateOf({ "aws_s3_bucket_acl.a": acl("a", { acl: "authenticated-read" }), "aws_s3_bucket_acl.b": hidden }),
  );
  const report = await app.client.call("POST /replays", { body: { policies: [{ name: "aws/no-public-bucket" }] } });
  expect(report.findings).toMatchObject([{ verdict: "fail" }, { address: "aws_s3_bucket_acl.b", verdict: "unknown" }]);
});
