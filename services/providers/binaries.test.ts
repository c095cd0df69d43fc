import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { folderWith } from "../../test/harness.ts";
import { findBinary } from "./binaries.ts";

const PLATFORM = `${process.platform}_${process.arch === "x64" ? "amd64" : process.arch}`;
const at = (source, version, platform = PLATFORM) =>
  `${source}/${version}/${platform}/terraform-provider-${source.split("/")[2]}_v${version}`;
const AWS = "registry.terraform.io/hashicorp/aws";

describe("finding a provider", () => {
  const files = [
    at(AWS, "5.9.0"),
    at(AWS, "5.10.0"),
    at(AWS, "6.0.0-beta1"),
    at(AWS, "7.0.0", "plan9_mips"),
    at("example.com/acme/dns", "1.0.0"),
  ];
  const mirror = folderWith(
    Object.fromEntries([...files, "registry.terraform.io/hashicorp/tls/x.zip"].map((file) => [file, ""])),
  );

  it.each(["aws", "HashiCorp/AWS", AWS, "registry.opentofu.org/hashicorp/aws"])(
    "takes the newest release for %s",
    (source) => {
      expect(findBinary([join(mirror, "missing"), mirror], source).version).toBe("5.10.0");
    },
  );

  it("follows the links that init makes to a cache", () => {
    const project = folderWith();
    const folder = join(project, "registry.opentofu.org/hashicorp/aws/5.9.0");
    mkdirSync(folder, { recursive: true });
    symlinkSync(join(mirror, AWS, "5.9.0", PLATFORM), join(folder, PLATFORM));
    expect(findBinary([project], AWS).identity).toBe(findBinary([mirror], AWS, "5.9.0").identity);
  });

  it.each([
    ["aws", "4.0.0", /only 5\.10\.0, 5\.9\.0/],
    ["acme/dns", undefined, /no provider registry\.terraform\.io\/acme\/dns/],
    ["tls", undefined, /unpack its zip/],
    ["../../bin/sh", undefined, /not a provider's source/],
  ])("says why %s %s is not found", (source, version, message) => {
    expect(() => findBinary([mirror], source, version)).toThrow(message);
  });
});
