import { expect, it } from "vitest";
import catalogue from "../replay/builtin/index.ts";
import { testPolicy } from "../replay/testing.ts";

export const builtIn = (name) => catalogue.find((policy) => policy.name === name);

/**
 * A test for each case: `[title, a deployment or a list of them, what the last one gives]`. The result is `pass`, or
 * the one verdict, or verdicts by address.
 */
export function cases(name, rows, options) {
  it.each(rows)(`${name}: %s`, (_, history, expected) => {
    const deployments = [history].flat();
    const { findings, matched } = testPolicy(builtIn(name), deployments, options);
    const last = findings.filter(({ to }) => to === deployments.length);
    expect(matched).toBeGreaterThan(0);
    if (typeof expected === "string")
      expect(last.map(({ verdict }) => verdict)).toEqual(expected === "pass" ? [] : [expected]);
    else expect(Object.fromEntries(last.map(({ address, verdict }) => [address, verdict]))).toEqual(expected);
  });
}
