import { expect, test } from "vitest";
import { formatAddress, parseProvider } from "./address.ts";

// As OpenTofu 1.11 spells them in a plan.
test.each([
  ['q"x', '"q\\"x"'],
  ["b\\s", '"b\\\\s"'],
  ["%{y}", '"%%{y}"'],
  ["a\nb", '"a\\nb"'],
  ["é 日本 😀", '"é 日本 😀"'],
  ["\u00a0\u200b\u{e0001}", '"\\u00a0\\u200b\\U000e0001"'],
  ["", '""'],
  ["0", '"0"'],
  [0, "0"],
])("the key %j", (key, spelled) => {
  expect(formatAddress({ module: "module.m[1]", mode: "data", type: "a_b", name: "x", key })).toBe(
    `module.m[1].data.a_b.x[${spelled}]`,
  );
});

test.each([
  ['provider["example.com/acme/aws"]', "example.com/acme/aws"],
  ['provider["example.com/acme/aws"].by_region["eu"]', 'example.com/acme/aws#by_region["eu"]'],
  ['module.provider.module.x.provider["example.com/acme/aws"].us', "example.com/acme/aws#us"],
  ["module.net.provider.google-beta.west", "google-beta#west"],
  [undefined, "a"],
])("the provider %s", (reference, provider) => {
  expect(parseProvider(reference, "a_b")).toBe(provider);
});
