import { Problem } from "../../model/problem.ts";
import type { Config } from "../config.ts";
import { writing } from "../log/database.ts";
import { readSetting, writeSetting } from "../log/settings.ts";
import type { Store } from "../log/store.ts";
import { embeddedTransport, type Transport } from "../log/transport.ts";
import { clusterSettings } from "./area.ts";
import { chunks, offsets } from "./tables.ts";

/** The setting that ties a data folder to a topic. */
export const TOPIC = "topic";

export interface TransportOptions {
  store: Store;
  config: Config;
  env: NodeJS.ProcessEnv;
  takeovers: Set<() => void>;
  joining?: boolean | undefined;
}

export function isClustered({ db }: Store): boolean {
  return readSetting(db, TOPIC) !== undefined;
}

/** A data folder holds either its own log or a copy of a topic. Using it as the other would fork its history. */
export async function openTransport(options: TransportOptions): Promise<Transport> {
  const { store, config, joining } = options;
  const { kafka } = config.get(clusterSettings);
  if (!kafka) {
    if (joining) throw new Problem("invalid", "the configuration has no `kafka` settings to join");
    if (!isClustered(store)) return embeddedTransport(store);
    throw new Problem("invalid", "the data folder is a node of a cluster: give its configuration, with `kafka` in it");
  }
  if (!isClustered(store) && store.heads().length > 0 && !joining) {
    throw new Problem(
      "invalid",
      "the data folder has a log of its own: move it to Kafka with `statetape cluster join`",
    );
  }
  const { KafkaTransport } = await import("./kafka-transport.ts");
  return KafkaTransport.open(kafka, options);
}

/** Makes a node's copy of the log a log of its own. */
export function leaveCluster({ db }: Pick<Store, "db">): void {
  writing(db, () => {
    writeSetting(db, TOPIC, undefined);
    db.delete(offsets).run();
    db.delete(chunks).run();
  });
}
