import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { exampleFolder, folderWith, openApp, statetape, story } from "../../../test/harness.ts";
import { stateOf } from "../../../test/states.ts";
import { recordEvaluations } from "../../policies/evaluations.ts";
import { encodeEntry, sendEntry } from "../../record/run/journal.ts";
import { verifyEvidence } from "./document.ts";
import { newKeyPair } from "./signing.ts";

const state = (serial, v = 0) => stateOf({ "x_a.a": { serial, v } }, { serial });

describe("a checkpoint", () => {
  /** Two deployments, a checkpoint, and a copy of the data folder from between them. */
  async function checkpointed() {
    const app = await openApp();
    await app.write("s", state(1));
    const { publicKey } = await app.client.call("GET /public-key");
    const data = folderWith();
    for (const name of readdirSync(app.data).filter((name) => !name.includes(".db")))
      copyFileSync(join(app.data, name), join(data, name));
    await app.core.db.$client.backup(join(data, "statetape.db"));
    await app.write("s", state(2));
    const body = { checkpoint: await app.client.call("GET /checkpoint"), publicKey };
    const verify = ({ client }, changed) => client.call("POST /checkpoint/verify", { body: { ...body, ...changed } });
    return { app, earlier: await openApp({ data }), verify, ...body };
  }

  it("holds as the log grows", async () => {
    const { app, verify } = await checkpointed();
    await app.write("s", state(3));
    await app.write("new", state(1));
    expect(await verify(app)).toMatchObject({ ok: true });
  });

  it("holds after the master key is rotated and a stack is erased", async () => {
    const { app, verify, publicKey } = await checkpointed();
    await app.client.call("DELETE /stacks/{stack}", { params: { stack: "s" }, query: { confirm: "s" } });
    await app.core.close();
    expect((await statetape(["--data", app.data, "rotate-key"])).status).toBe(0);
    const rotated = await openApp({ data: app.data });
    expect(await verify(rotated)).toMatchObject({ ok: true });
    expect(await rotated.client.call("GET /public-key")).toMatchObject({ publicKey });
    expect((await rotated.client.call("GET /find", { query: { ever: true } })).resources).toEqual([]);
  });

  it("shows a log that was cut short or rewritten, though its chain is whole", async () => {
    const { earlier, verify } = await checkpointed();
    expect((await verify(earlier)).damage).toMatchObject([
      { stream: "s", reason: expect.stringContaining("cut short") },
    ]);
    await earlier.write("s", state(2, 1));
    await earlier.write("s", state(3));
    expect(await earlier.client.call("POST /verify")).toMatchObject({ ok: true });
    expect((await verify(earlier)).damage).toMatchObject([
      { stream: "s", reason: expect.stringContaining("rewritten") },
    ]);
  });

  it("shows a stack that was removed", async () => {
    const { app, verify } = await checkpointed();
    const id = app.core.history.stack("s").id;
    app.core.db.$client.exec(`delete from commits where stream = ${id}; delete from streams where id = ${id}`);
    expect((await verify(app)).damage).toMatchObject([
      { stream: "s", reason: expect.stringContaining("not in the log") },
    ]);
  });

  it("shows changed contents under an unchanged hash, and is not made of them", async () => {
    const { app, verify } = await checkpointed();
    app.core.db.$client.exec(
      `update parts set sealed = zeroblob(40) where stream = ${app.core.history.stack("s").id} and part = 1`,
    );
    expect(await verify(app)).toMatchObject({ ok: false });
    await expect(app.client.call("GET /checkpoint")).rejects.toThrow("nothing was signed");
  });

  it("is refused if it was changed, or with another key", async () => {
    const { app, verify, checkpoint } = await checkpointed();
    await expect(verify(app, { checkpoint: { ...checkpoint, streams: [] } })).rejects.toThrow("signature");
    await expect(verify(app, { publicKey: newKeyPair().publicKey })).rejects.toThrow("signature");
    await expect(verify(app, { publicKey: "key" })).rejects.toThrow("not an Ed25519 key");
  });

  it("is checked by the CLI, however its file was saved", async () => {
    const { app, earlier, checkpoint, publicKey } = await checkpointed();
    const reordered = JSON.stringify(Object.fromEntries(Object.entries(checkpoint).reverse()), null, "\t");
    const cwd = folderWith({
      "c.json": `\ufeff${reordered}`,
      "k.pem": publicKey.replaceAll("\n", "\r\n"),
    });
    const status = async ({ data }, ...more) =>
      (await statetape(["--data", data, "verify", "--checkpoint", "c.json", ...more], { cwd })).status;
    expect([
      await status(app, "--public-key", "k.pem"),
      await status(earlier, "--public-key", "k.pem"),
      await status(app),
    ]).toEqual([0, 1, 1]);
  });
});

describe("evidence", () => {
  const exported = async ({ client }, stack, query) => ({
    page: await (await client.raw("GET /stacks/{stack}/evidence", { params: { stack }, query })).text(),
    ...(await client.call("GET /public-key")),
  });

  it("holds the deployments of its period, and no secret", async () => {
    const app = await openApp();
    await app.import("shop", exampleFolder());
    const { deployments } = story();
    const { page, publicKey } = await exported(app, "shop", {
      since: deployments[8].started,
      until: deployments[9].started,
    });
    const finished = verifyEvidence(page, publicKey).deployments.filter(({ type }) => type === "deployment.finished");
    expect(finished[0]).toMatchObject({ deployment: 9, data: { outcome: "failed" } });
    expect(finished.at(-1).deployment).toBeLessThanOrEqual(10);
    expect(page).toContain("<h3>Deployment 9: failed</h3>");
    expect((await exported(app, "shop")).page).not.toContain("CANARY");
  });

  it("shows the drift in an imported history, and when that was logged", async () => {
    const app = await openApp({ clock: () => Date.UTC(2040, 0, 1) });
    await app.import("shop", exampleFolder());
    const { page, publicKey } = await exported(app, "shop");
    const { driftChecks, driftFindings } = verifyEvidence(page, publicKey);
    expect(driftChecks[0]).toMatchObject({ type: "plan.recorded", data: { refreshOnly: true } });
    expect(driftFindings.map(({ address }) => address)).toContain("aws_security_group.app");
    expect(page).toMatch(/<td>changed<td>aws_security_group\.app<div>ingress/);
    expect(page).toContain("logged 2040-01-01");
  });

  it("holds approvals, policy results, drift checks, and the waivers that cover the stack", async () => {
    let now = Date.now();
    const app = await openApp({ clock: () => now });
    const [{ client }, folder, params] = [app, exampleFolder(), { stack: "shop" }];
    await client.call("POST /policies", { body: { policies: [{ name: "aws/no-open-ssh" }] } });
    await app.import("shop", join(folder, "12"));
    const waive = (stack) =>
      client.call("POST /waivers", { body: { policy: "x", stack, reason: `for ${stack}`, expires: "30d" } });
    await waive("shop");
    for (const glob of ["sh*", "other-*"]) await client.call("DELETE /waivers/{id}", { params: await waive(glob) });
    now += 864e5;
    const bytes = readFileSync(join(folder, "13/plan.json"));
    await recordEvaluations(app.core, "shop");
    await client.call("POST /stacks/{stack}/drift/record", { params, bytes });
    for (const entry of [
      { kind: "start", source: "run", claims: {} },
      { kind: "approval", approved: true, method: "asked", who: "dev" },
    ]) {
      await sendEntry(client, { stack: "shop", run: "0123456789abcdef" }, encodeEntry(entry));
    }

    const { page, publicKey } = await exported(app, "shop");
    const evidence = verifyEvidence(page, publicKey);
    expect(evidence.approvals).toMatchObject([{ type: "deployment.approved", deployment: 2, data: { who: "dev" } }]);
    expect(JSON.stringify(evidence.policyResults)).toContain("aws/no-open-ssh");
    expect(evidence.driftChecks).toMatchObject([{ type: "drift.checked" }]);
    expect(page).not.toMatch(/CANARY|other-/);
    const later = verifyEvidence((await exported(app, "shop", { since: "now" })).page, publicKey);
    expect(later.waivers.map(({ type, data }) => data.stack ?? type)).toEqual(["sh*", "waiver.revoked", "shop"]);
  });

  it("keeps names as text, and is refused if anything in it changes", async () => {
    const app = await openApp();
    await app.write("s", stateOf({ 'x_a.a["</script><img src=x>"]': {} }));
    const { page, publicKey } = await exported(app, "s");
    expect(page).not.toContain("<img");
    expect(verifyEvidence(page.replaceAll("\n", "\r\n"), publicKey).stack).toBe("s");
    for (const changed of [
      page.replace("<td>tester", "<td>nobody"),
      page.replace('"actor":"tester"', '"actor":"x"'),
      `${page}<p>Approved`,
      `<p>${page}`,
      page.slice(0, -20),
      "",
    ]) {
      expect(() => verifyEvidence(changed, publicKey)).toThrow("signature");
    }
    expect(() => verifyEvidence(page, newKeyPair().publicKey)).toThrow("signature");
  });

  it("is verified with no data folder", async () => {
    const [app, cwd] = [await openApp(), folderWith()];
    await app.write("s", state(1));
    await statetape(["--data", app.data, "evidence", "export", "s"], { cwd });
    writeFileSync(join(cwd, "key.pem"), (await statetape(["--data", app.data, "public-key"])).stdout);
    const verify = () =>
      statetape(["evidence", "verify", "s-evidence.html", "--public-key", "key.pem", "--json"], { cwd });
    expect((await verify()).json()).toMatchObject({ ok: true, stack: "s" });
    writeFileSync(join(cwd, "key.pem"), `\uFEFF${readFileSync(join(cwd, "key.pem"), "utf8")}`);
    expect((await verify()).status).toBe(0);
    expect(readdirSync(cwd)).toEqual(["key.pem", "s-evidence.html"]);
    const file = join(cwd, "s-evidence.html");
    writeFileSync(file, readFileSync(file, "utf8").replace("recorded", "approved"));
    expect((await verify()).status).toBe(1);
  });
});
