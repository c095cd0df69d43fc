import fc from "fast-check";
import ipaddr from "ipaddr.js";
import { describe, expect, it } from "vitest";
import { folderWith, run } from "../../test/harness.ts";
import { describeWith } from "../../test/tools.ts";
import { cidrContains, cidrOverlaps, cidrSubnet, isCidr } from "./cidr.ts";

const group = fc.oneof(fc.constant(0), fc.nat(0xffff));
const ipv4 = fc.record({ address: fc.ipV4(), bits: fc.constant(32) });
const ipv6 = fc.record({
  address: fc
    .array(group, { minLength: 7, maxLength: 7 })
    .map((groups) => ["2001", ...groups.map((each) => each.toString(16))].join(":")),
  bits: fc.constant(128),
});
const range = fc.tuple(fc.oneof(ipv4, ipv6), fc.nat(128)).map(([{ address, bits }, length]) => ({
  bits,
  length: length % (bits + 1),
  text: `${address}/${length % (bits + 1)}`,
}));

describeWith(["tofu"], "cidrSubnet, beside OpenTofu", () => {
  it("gives the same subnets, and refuses the same arguments", async () => {
    const random = fc
      .sample(fc.tuple(range, fc.nat(20), fc.nat(300)), { seed: 7, numRuns: 400 })
      .map(([{ text }, bits, number]) => [text, bits, number]);
    const cases = [
      ...random,
      ["10.1.2.3/16", 8, 255],
      ["10.0.0.0/16", 8, 256],
      ["010.001.0.0/16", 0, 0],
      ["::/0", 1, 0],
      ["fd00::/56", 8, 1],
      ["10.0.0.256/8", 1, 1],
      ["1::2::3/64", 1, 1],
    ];
    const calls = cases.map(([text, bits, number]) => `try(cidrsubnet("${text}", ${bits}, ${number}), "refused")`);
    const { stdout } = await run("tofu", ["console"], {
      cwd: folderWith(),
      input: `jsonencode([${calls.join(",")}])\n`,
    });
    const ours = cases.map((args) => {
      try {
        return cidrSubnet(...args);
      } catch {
        return "refused";
      }
    });
    expect(ours).toEqual(JSON.parse(JSON.parse(stdout)));
    expect(ours.filter((answer) => answer !== "refused").length).toBeGreaterThan(100);
  });
});

describe("comparing ranges", () => {
  it("agrees with ipaddr.js", () => {
    fc.assert(
      fc.property(range, range, fc.boolean(), (a, other, nested) => {
        const b = nested && a.length < a.bits ? { ...a, length: a.length + 1, text: cidrSubnet(a.text, 1, 1) } : other;
        const inside = (x, y) =>
          x.bits === y.bits && x.length <= y.length && ipaddr.parseCIDR(y.text)[0].match(ipaddr.parseCIDR(x.text));
        expect(cidrContains(a.text, b.text)).toBe(inside(a, b));
        expect(cidrOverlaps(b.text, a.text)).toBe(inside(a, b) || inside(b, a));
      }),
      { seed: 7, numRuns: 500 },
    );
  });

  it("takes a bare address as a range of one", () => {
    expect(cidrContains("10.0.0.0/8", "10.255.255.255")).toBe(true);
    expect(cidrContains("10.0.0.0/8", "11.0.0.0")).toBe(false);
    expect(cidrContains("64:ff9b::/96", "64:ff9b::10.0.0.1")).toBe(true);
  });

  it.each(["", "*", "10.0.0/8", "10.0.0.0/33", "1:2:3:4:5:6:7", "1:2:3:4::5:6:7:8", "12345::", "::1.2.3"])(
    "refuses %j",
    (text) => {
      expect(isCidr(text)).toBe(false);
      expect(() => cidrContains(text, "10.0.0.0/8")).toThrow("is not an IP address or a CIDR range");
    },
  );
});
