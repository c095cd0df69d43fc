import { execFile } from "node:child_process";
import { hostname } from "node:os";
import { promisify } from "node:util";
import type { Claims } from "../../../model/events.ts";
import { userName } from "../../user-name.ts";

type Found = Record<string, string | undefined>;

/** Who is running, on which commit and branch, and in which CI job. The command line is left out: it can hold secrets. */
export async function gatherClaims(folder = ".", env: NodeJS.ProcessEnv = process.env): Promise<Claims> {
  const [git, ci] = [await fromGit(folder), fromCi(env)];
  const found: Found = {
    who: ci.who || `${userName()}@${hostname()}`,
    // A job can check out another commit than the one that started it, and leaves no branch checked out.
    commit: git.commit || ci.commit,
    branch: ci.branch || git.branch,
    uncommitted: git.uncommitted,
    job: ci.job,
  };
  return Object.fromEntries(
    Object.entries(found).flatMap(([name, text]) => (text ? [[name, text.slice(0, 2000)]] : [])),
  );
}

function fromCi(env: NodeJS.ProcessEnv): Found {
  if (env.GITHUB_RUN_ID) {
    const run = `${env.GITHUB_SERVER_URL ?? "https://github.com"}/${env.GITHUB_REPOSITORY}/actions/runs/${env.GITHUB_RUN_ID}`;
    return {
      who: env.GITHUB_TRIGGERING_ACTOR || env.GITHUB_ACTOR,
      commit: env.GITHUB_SHA,
      branch: env.GITHUB_HEAD_REF || env.GITHUB_REF_NAME,
      job: Number(env.GITHUB_RUN_ATTEMPT) > 1 ? `${run}/attempts/${env.GITHUB_RUN_ATTEMPT}` : run,
    };
  }
  // GitLab, Buildkite, CircleCI and Jenkins.
  return {
    who: env.GITLAB_USER_LOGIN || env.BUILDKITE_BUILD_CREATOR || env.CIRCLE_USERNAME,
    commit: env.CI_COMMIT_SHA || env.BUILDKITE_COMMIT || env.CIRCLE_SHA1 || env.GIT_COMMIT,
    branch: env.CI_COMMIT_REF_NAME || env.BUILDKITE_BRANCH || env.CIRCLE_BRANCH || env.BRANCH_NAME,
    job: env.CI_JOB_URL || env.BUILDKITE_BUILD_URL || env.CIRCLE_BUILD_URL || env.BUILD_URL,
  };
}

async function fromGit(cwd: string): Promise<Found> {
  const args = ["--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"];
  // There may be no git, or no repository.
  const { stdout } = await promisify(execFile)("git", args, { cwd, maxBuffer: 2 ** 26 }).catch(() => ({ stdout: "" }));
  return {
    commit: /^# branch\.oid (\w+)$/m.exec(stdout)?.[1],
    branch: /^# branch\.head (?!\(detached\)$)(.+)$/m.exec(stdout)?.[1],
    uncommitted: /^[^#\n]/m.test(stdout) ? "true" : undefined,
  };
}
