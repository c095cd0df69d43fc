// Policies as people first write them. Each works, or says what is wrong: none may quietly pass.
import { beforeAll, expect, it } from "vitest";
import { openApp } from "../test/harness.ts";
import { uploaded } from "../test/policies.ts";
import { stateOf } from "../test/states.ts";

let app;
beforeAll(async () => {
  app = await openApp();
  await app.write("app", stateOf({ "aws_vpc.x": { size: 1, list: [2, 1] } }));
});

const replay = async (source) => app.client.call("POST /replays", { body: { policies: await uploaded(source) } });
const NAMED = 'name: "p", types: ["aws_vpc"]';

it.each([
  ["check: ({ resource }) => resource.attributes.size > 5", "error", "call fail"],
  ["check({ resource }) { if (resource.attributes.size) return 'too small'; }", "error", "call fail"],
  ["check({ resource, fail }) { if (resource.size < 5) fail('small'); }", "error", "write resource.attributes.size"],
  ["check({ graph }) { graph.all('aws_*'); }", "error", 'one type with no *, such as "aws_vpc", and not "aws_*"'],
  ["check({ graph }) { graph.where('aws_vpc', () => true); }", "error", "filter graph.all"],
  ["check({ resource }) { resource.attributes.list.sort(); }", "error", "change a copy"],
  ["check({ graph, fail }) { fail(graph.all('aws:ec2/vpc:Vpc').join()); }", "fail", "aws_vpc.x"],
  ["check({ resource, fail }) { fail({ msg: 'bad' }, resource); }", "fail", '{"msg":"bad"}'],
  ["check({ resource, fail }) { fail(Object.keys({ ...resource }).sort().join()); }", "fail", "address,attributes,"],
])("`%s` gives %s", async (check, verdict, message) => {
  const { findings } = await replay(`export default { ${NAMED}, ${check} };`);
  expect(findings).toMatchObject([{ verdict, message: expect.stringContaining(message) }]);
});

it.each([
  ["*check({ fail }) { fail('bad'); }", "no generator"],
  ["config: { pattern: /^eu-/ }, check() {}", "pattern is a RegExp"],
])("`%s` is refused", async (members, message) => {
  await expect(replay(`export default { ${NAMED}, ${members} };`)).rejects.toThrow(message);
});

it.each([
  ["CommonJS", `module.exports = { ${NAMED}, check: ({ fail }) => fail("bad") };`],
  ["a class", 'export default new (class { name = "p"; types = ["aws_vpc"]; check({ fail }) { fail("bad"); } })();'],
])("a policy can be written as %s", async (_, source) => {
  expect((await replay(source)).findings).toMatchObject([{ verdict: "fail", message: "bad" }]);
});

it("a policy that was stopped is not said to be not applicable", async () => {
  const { policies } = await replay(
    `export default { ${NAMED}, check() { for (const l = []; ; ) l.push(new ArrayBuffer(1e7)); } };`,
  );
  expect(policies).toMatchObject([{ errors: 1, notes: [] }]);
});
