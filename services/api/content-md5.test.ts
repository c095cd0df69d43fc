import { hash, randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { matchesMd5 } from "./content-md5.ts";

test.each([10, 300_000, 17_000_000])("a body of %i bytes matches its own checksum alone", async (size) => {
  const bytes = randomBytes(size);
  const header = hash("md5", bytes, "base64");
  expect(await matchesMd5(bytes, header)).toBe(true);
  expect(await matchesMd5(bytes, "not base64!")).toBe(false);
  bytes[size >> 1] ^= 1;
  expect(await matchesMd5(bytes, header)).toBe(false);
});
