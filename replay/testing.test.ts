import { inspect } from "node:util";
import { describe, expect, it } from "vitest";
import { BigNumber } from "../model/value.ts";
import { isSecret, policy } from "./policy.entry.ts";
import { pending, secret, testPolicy, unknown } from "./testing.entry.ts";

const of = (check, more = {}) => policy({ name: "p", types: ["t_a"], check, ...more });
const first = (check, attributes, others = {}) =>
  testPolicy(of(check), [{ "t_a.x": attributes, ...others }]).findings[0];
const verdict = (...args) => first(...args)?.verdict ?? "pass";

describe("the unit-testing helper", () => {
  it("exposes a policy that keeps state", () => {
    const seen = new Set();
    const check = ({ resource, fail }) => (seen.has(resource.address) ? fail("again") : seen.add(resource.address));
    expect(() => testPolicy(of(check), [{ "t_a.x": {} }])).toThrow(/p is not pure/);
  });

  it("refuses the clock and randomness, and gives them back", () => {
    for (const check of [() => Date.now(), () => new Date(), () => Math.random()]) {
      expect(first(check, {}).message).toMatch(/a policy has no (clock|randomness)/);
    }
    expect(verdict(({ time }) => new Date(time).getUTCFullYear(), {})).toBe("pass");
    expect(Date.now()).toBeGreaterThan(0);
  });

  it("lets no mistake in a test look like a pass", () => {
    const stack = [{ "t_a.x": {} }];
    const broken = of(({ resource }) => resource.attributes.a.b);
    expect(() => testPolicy(broken, stack).failing()).toThrow(/p threw for t_a.x: .*TypeError/);
    expect(() => testPolicy(broken, stack).failing(2)).toThrow("there is no deployment 2");
    expect(() => testPolicy([broken], stack)).toThrow("takes one policy");
    expect(() => testPolicy(broken, stack[0])).toThrow("a list of deployments");
  });

  it("logs a resource's values, without changing the verdict", () => {
    let logged;
    const check = ({ resource }) => {
      logged = [resource, resource.attributes].map((each) => inspect(each, { breakLength: Infinity, compact: true }));
    };
    expect(verdict(check, { a: [1], b: unknown, c: secret("x") })).toBe("pass");
    expect(logged[0]).toContain("address: 't_a.x'");
    expect(logged[1]).toBe("{ a: [ 1 ], b: '(unknown)', c: '(hidden)' }");
  });

  it("names what is wrong with a definition", () => {
    expect(() => testPolicy({ name: "p", type: "t_a", check() {} }, [])).toThrow(/the policy p: types.*"type"/);
  });
});

describe("a check", () => {
  it("cannot change what other checks see", () => {
    expect(verdict(({ resource }) => resource.attributes.list.sort(), { list: [2, 1] })).toBe("error");
    expect(verdict(({ resource }) => Object.assign(resource.attributes, { a: 1 }), {})).toBe("error");
    expect(verdict(({ graph }) => graph.all("t_a").pop(), {})).toBe("pass");
  });

  it("sees attributes as a plain object, and big integers exactly", () => {
    const check = ({ resource: { attributes }, fail }) =>
      fail(`${Object.entries({ ...attributes })} ${"a" in attributes} ${"b" in attributes} ${attributes.constructor}`);
    expect(first(check, { n: new BigNumber("9007199254740993"), a: null }).message).toBe(
      "a,,n,9007199254740993 true false undefined",
    );
  });

  it("can copy, list and print a resource", () => {
    const check = ({ resource, fail }) => {
      const { attributes, ...rest } = resource;
      // biome-ignore lint/suspicious/noPrototypeBuiltins: users write this
      const has = ["a", "b"].map((name) => attributes.hasOwnProperty(name));
      fail(JSON.stringify([{ ...resource }, resource, rest, Object.keys(resource).length, has]));
    };
    const name = { address: "t_a.x", type: "t_a", mode: "managed", provider: "t", tainted: false };
    const whole = { ...name, attributes: { a: 1 } };
    expect(JSON.parse(first(check, { a: 1 }).message)).toEqual([whole, whole, name, 7, [true, false]]);
  });

  it("must not be async", () => {
    expect(first(async () => {}, {}).message).toMatch(/must not be async/);
  });

  it("is given data sources only when it names them", () => {
    const stack = [{ "t_a.x": {}, "data.t_a.y": {}, 'module.m["k"].t_b.z[0]': {} }];
    const failing = (...types) =>
      testPolicy(
        of(({ fail }) => fail("x"), { types }),
        stack,
      ).failing();
    expect(failing("*")).toEqual(['module.m["k"].t_b.z[0]', "t_a.x"]);
    expect(failing("data.t_a")).toEqual(["data.t_a.y"]);
  });
});

describe("unknown values", () => {
  it.each([
    ["must have", ({ resource, fail }) => resource.attributes.key || fail("none")],
    ["must not equal", ({ resource, fail }) => resource.attributes.key === "bad" && fail("bad")],
    ["a nested read", ({ resource }) => JSON.stringify(resource.attributes.block)],
    ["a join with an unknown candidate", ({ graph }) => graph.where("t_a", "key", "k")],
    [
      "a read whose error is caught",
      ({ resource, fail }) => {
        try {
          JSON.parse(resource.attributes.key);
        } catch {
          fail("not JSON");
        }
      },
    ],
  ])("leave %s undecided", (_, check) => {
    expect(verdict(check, { key: unknown, block: [{ a: 1, b: unknown }] })).toBe("unknown");
  });

  it("matter only where they are read", () => {
    expect(
      verdict(({ resource }) => resource.attributes.block[0].a, { key: unknown, block: [{ a: 1, b: unknown }] }),
    ).toBe("pass");
  });

  it("do not hide a failure beside them", () => {
    const check = ({ resource, maybe, fail }) => {
      for (const rule of resource.attributes.rules) maybe(() => rule.port === 22 && fail("ssh"));
    };
    expect(verdict(check, { rules: [{ port: unknown }, { port: 22 }] })).toBe("fail");
    expect(verdict(check, { rules: [{ port: unknown }, { port: 80 }] })).toBe("unknown");
  });

  it("can be joined on once they are pending", () => {
    const check = ({ resource, graph, fail }) => fail(graph.where("t_b", "id", resource.attributes.to).join());
    const others = { "t_b.one": { id: pending("one") }, "t_b.two": { id: pending("two") } };
    expect(first(check, { to: pending("two") }, others).message).toBe("t_b.two");
  });
});

describe("secrets", () => {
  const stack = [
    { password: "correct-horse-9" },
    { "t_b.same": { password: "correct-horse-9" }, "t_b.other": { password: secret("x") } },
  ];

  it("can be compared and joined on", () => {
    const check = ({ resource: { attributes }, graph, fail }) => {
      const equal = graph.all("t_b").filter((other) => other.attributes.password === attributes.password);
      fail(`${equal} ${graph.where("t_b", "password", attributes.password)}`);
    };
    expect(first(check, ...stack)).toMatchObject({ verdict: "fail", message: "t_b.same t_b.same" });
    expect(verdict(({ resource, fail }) => isSecret(resource.attributes.password) && fail("is"), ...stack)).toBe(
      "fail",
    );
  });

  it.each([
    ["its length", (password, { fail }) => password.length < 20 && fail("short")],
    ["a message", (password, { fail }) => fail(`it is ${password}`)],
    ["JSON", (password, { fail }) => fail(JSON.stringify([password]))],
    ["a guess in a look-up", (_, { graph }) => graph.where("t_b", "password", "guess")],
  ])("give unknown for %s", (_, use) => {
    expect(verdict((context) => use(context.resource.attributes.password, context), ...stack)).toBe("unknown");
  });

  it("give unknown when they are compared with text", () => {
    expect(
      verdict(({ resource, fail }) => resource.attributes.password === "changeme" && fail("default"), ...stack),
    ).toBe("unknown");
    expect(
      verdict(({ resource, fail }) => resource.attributes.password !== "expected" && fail("other"), ...stack),
    ).toBe("unknown");
    const isUser = ({ resource: { attributes }, fail }) => attributes.password === attributes.user && fail("same");
    expect(verdict(isUser, { password: "correct-horse-9", user: "admin" })).toBe("unknown");
    expect(verdict(({ resource, fail }) => resource.attributes.password !== "" && fail("it is set"), ...stack)).toBe(
      "fail",
    );
  });
});

describe("intervals", () => {
  it("end at a move, and the new one is not counted as introduced", () => {
    const check = ({ resource, fail }) => fail(`${resource.address} is bad`);
    expect(testPolicy(of(check), [{ "t_a.x": { id: "1" } }, { "t_a.y": { id: "1" } }]).findings).toMatchObject([
      { address: "t_a.x", from: 1, to: 1, introducedAt: [1] },
      { address: "t_a.y", from: 2, to: 2, introducedAt: [], movedFrom: "t_a.x" },
    ]);
  });

  it("are not introduced by moves to names that start like other moved ones", () => {
    const check = ({ resource, fail }) => fail(`${resource.address} is bad`);
    const before = { "t_a.x": { id: "1" }, "t_a.x1": { id: "2" } };
    const { findings } = testPolicy(of(check), [before, { "t_a.y": { id: "1" }, "t_a.x1z": { id: "2" } }]);
    expect(findings.filter(({ from }) => from === 2).map(({ introducedAt }) => introducedAt)).toEqual([[], []]);
  });

  it("name each deployment that makes a finding worse, and none that only lets time pass", () => {
    const lower = ({ resource, previous, fail }) => resource.attributes.v < previous?.attributes.v && fail("lower");
    const versions = [3, 2, 1, 1].map((v) => ({ "t_a.x": { v } }));
    expect(testPolicy(of(lower), versions).findings).toMatchObject([{ from: 2, to: 3, introducedAt: [2, 3] }]);
    const old = ({ resource, graph, time, fail }) =>
      time - graph.lastChanged(resource, "w") > 864e5 && fail(`old at ${time}`);
    expect(testPolicy(of(old), versions).findings).toMatchObject([{ from: 3, to: 4, introducedAt: [] }]);
  });
});
