import * as z from "zod";
import { parsePeriod } from "../../../model/time.ts";
import { signCheckpoint, verifyAgainst } from "../../audit/evidence/checkpoint.ts";
import { checkpointSchema } from "../../audit/evidence/checkpoint-format.ts";
import { signEvidence } from "../../audit/evidence/document.ts";
import { fingerprintOf } from "../../audit/evidence/signing.ts";
import { signingKey } from "../../audit/evidence/signing-key.ts";
import { selectStacks } from "../../audit/fleet.ts";
import { SYSTEM } from "../../log/commit.ts";
import { reply } from "../replies.ts";
import { route } from "../route.ts";
import { period } from "./history.ts";
import { verification } from "./operations.ts";

export const evidenceRoutes = [
  route({
    operation: "GET /public-key",
    summary: "Get the key that checkpoints and evidence are verified with",
    role: "reader",
    reply: z.object({ publicKey: z.string().describe("Ed25519, in PEM"), fingerprint: z.string() }),
    async handle({ core }) {
      const { publicKey } = await signingKey(core);
      return { publicKey, fingerprint: fingerprintOf(publicKey) };
    },
  }),
  route({
    operation: "GET /checkpoint",
    summary: "Check the chains of the system stream and the caller's stacks, and sign their heads",
    role: "reader",
    reply: checkpointSchema,
    async handle({ core, caller }) {
      const key = await signingKey(core);
      const names = [SYSTEM, ...selectStacks(core.history, caller)];
      return signCheckpoint(
        core,
        names.map((name) => core.history.store.stream(name)!),
        key,
      );
    },
  }),
  route({
    operation: "POST /checkpoint/verify",
    summary: "Check every hash chain, and that each still passes through a checkpoint",
    role: "admin",
    body: z.object({ checkpoint: checkpointSchema, publicKey: z.string() }),
    reply: verification,
    handle: ({ core, body }) => verifyAgainst(core.history.store, body.checkpoint, body.publicKey),
  }),
  route({
    operation: "GET /stacks/{stack}/evidence",
    summary: "Export a stack's evidence for a period, as a signed page",
    role: "reader",
    query: z.object(period),
    produces: ["text/html"],
    async handle({ core, caller, params, query }) {
      const { gatherEvidence } = await import("../../audit/evidence/evidence.ts");
      const { renderEvidence } = await import("../../audit/evidence/page.ts");
      const [within, key] = [parsePeriod(query, core.now()), await signingKey(core)];
      const evidence = await gatherEvidence(core, params.stack, { ...within, caller, key });
      const response = reply(signEvidence(await renderEvidence(evidence), evidence, key), "text/html; charset=utf-8");
      response.headers.set(
        "content-disposition",
        `attachment; filename*=UTF-8''${encodeURIComponent(params.stack)}-evidence.html`,
      );
      return response;
    },
  }),
] as const;
