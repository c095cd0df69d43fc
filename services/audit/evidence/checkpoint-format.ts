import * as z from "zod";

export const checkpointSchema = z.strictObject({
  format: z.literal("statetape-checkpoint-1"),
  time: z.string(),
  key: z.string().describe("The fingerprint of the key that signed it"),
  streams: z.array(z.strictObject({ name: z.string(), version: z.int().positive(), head: z.string() })),
  signature: z.string().describe("Ed25519, in base64, over the other members as JSON with sorted keys and no spaces"),
});

export type Checkpoint = z.output<typeof checkpointSchema>;
