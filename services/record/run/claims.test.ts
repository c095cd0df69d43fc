import { expect, test } from "vitest";
import { folderWith } from "../../../test/harness.ts";
import { gatherClaims } from "./claims.ts";

test("takes the commit from CI where there is no repository", async () => {
  const env = {
    GITLAB_USER_LOGIN: "ops",
    CI_COMMIT_SHA: "abc",
    CI_COMMIT_REF_NAME: "main",
    CI_JOB_URL: "https://example.com/1",
  };
  expect(await gatherClaims(folderWith(), env)).toEqual({
    who: "ops",
    commit: "abc",
    branch: "main",
    job: "https://example.com/1",
  });
  expect(await gatherClaims(folderWith(), {})).toEqual({ who: expect.stringContaining("@") });
});
