import * as z from "zod";
import type { Area } from "../area.ts";

const kafka = z.strictObject({
  brokers: z.array(z.string().regex(/^\S+:\d+$/, "write a broker as HOST:PORT")).min(1),
  topic: z
    .string()
    .regex(/^[\w.-]{1,200}$/)
    .default("statetape"),
  /** Used only when the topic is created. */
  partitions: z.number().int().min(1).max(1000).default(12),
  /** Files in PEM. */
  tls: z
    .union([z.boolean(), z.strictObject({ ca: z.string(), cert: z.string(), key: z.string() }).partial()])
    .default(false),
  /** The password comes from STATETAPE_KAFKA_PASSWORD. */
  sasl: z
    .strictObject({ mechanism: z.enum(["plain", "scram-sha-256", "scram-sha-512"]), username: z.string() })
    .optional(),
});

export type KafkaSettings = z.output<typeof kafka>;

export const clusterSettings = { kafka: kafka.optional() };

export const clusterArea: Area = { settings: clusterSettings };
