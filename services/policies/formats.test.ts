import { describe, expect, it } from "vitest";
import { formatFindings } from "./formats.ts";

const facts = { severity: "high", level: "mandatory" };
const finding = {
  ...facts,
  policy: "p",
  stack: "s",
  address: 't.x["<a>"]',
  verdict: "fail",
  from: 2,
  to: 3,
  blocks: [2],
};
const results = {
  policies: [
    { ...facts, name: "p", hash: "h", matched: 2, notes: [] },
    { ...facts, name: "idle", hash: "h", matched: 0, notes: ["not applicable"] },
  ],
  findings: [
    { ...finding, message: "=cmd() | [a](b) {0} & \x1b[2J", chain: [finding.address, "t.y"] },
    { ...finding, message: "m", chain: [], waiver: { id: "w", reason: "why", expires: "2030-01-01T00:00:00.000Z" } },
    { ...finding, message: "broke", chain: [], verdict: "error" },
  ],
};

describe("users' text stays text in", () => {
  it("CSV", () => {
    const text = formatFindings("csv", results);
    expect(text).toContain(",'=cmd()");
    expect(text).toContain("idle,,,note,,,not applicable");
  });

  it("Markdown", () => {
    const text = formatFindings("markdown", results);
    expect(text).toContain(String.raw`=cmd() \| \[a\](b)`);
    expect(text).not.toMatch(/[^\\]<a/);
  });

  it("JUnit", () => {
    const text = formatFindings("junit", results);
    expect(text).toContain('<testsuite name="p" tests="3" failures="1" errors="1" skipped="1">');
    expect(text).toContain('name="s t.x[&#34;&#60;a&#62;&#34;] 2-3"');
    expect(text).toContain('<skipped message="not applicable"/>');
    expect(text).not.toContain("\x1b");
  });

  it("SARIF", () => {
    const [run] = JSON.parse(formatFindings("sarif", results)).runs;
    expect(run.results[0].message.text).toContain(String.raw`\[a\](b) {{0}}`);
    expect(run.results.map(({ level, suppressions }) => [level, suppressions?.[0].justification])).toEqual([
      ["error", undefined],
      ["error", "why"],
      ["none", undefined],
    ]);
    expect(run.invocations[0].executionSuccessful).toBe(false);
  });
});
