import { eq, sql } from "drizzle-orm";
import type { Core } from "../../core.ts";
import type { Projection } from "../../history/projection.ts";
import { placeholders, query } from "../../log/database.ts";
import { receipts } from "./tables.ts";

declare module "../../../model/events.ts" {
  interface EventPayloads {
    "bucket.imported": { data: { source: string; versions: number }; raw: { receipts: string[] } };
  }
}

const insert = query((db) => db.insert(receipts).values(placeholders(receipts)).onConflictDoNothing());
const ofStream = query((db) =>
  db
    .select({ receipt: receipts.receipt })
    .from(receipts)
    .where(eq(receipts.stream, sql.placeholder("stream"))),
);

export const receiptsProjection: Projection = {
  name: "receipts",
  version: 1,
  tables: [receipts],
  fold({ db }, stream, event) {
    if (event.type !== "bucket.imported") return;
    for (const receipt of event.raw.receipts) insert(db).run({ stream: stream.id, receipt });
  },
};

export function listReceipts(core: Core, stack: string): string[] {
  const stream = core.history.store.stream(stack);
  return stream
    ? ofStream(core.db)
        .all({ stream: stream.id })
        .map((row) => row.receipt)
    : [];
}

export async function addReceipts(
  core: Core,
  stack: string,
  actor: string,
  source: string,
  added: string[],
): Promise<void> {
  // A source with nothing that could be imported does not make a stack.
  if (!core.history.store.stream(stack)) return;
  await core.log.write(stack, actor, (draft) =>
    draft.add({ type: "bucket.imported", data: { source, versions: added.length }, raw: { receipts: added } }),
  );
}
