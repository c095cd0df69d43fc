import { eq } from "drizzle-orm";
import type { Area } from "../area.ts";
import type { Projection } from "../history/projection.ts";
import { tokens } from "./tables.ts";

const tokensProjection: Projection = {
  name: "tokens",
  version: 1,
  tables: [tokens],
  fold({ db }, stream, event) {
    if (event.type === "token.created") {
      db.insert(tokens)
        .values({ stream: stream.id, ...event.data, ...event.raw, created: event.time })
        .run();
    } else if (event.type === "token.revoked") {
      db.update(tokens).set({ revoked: event.time }).where(eq(tokens.id, event.data.id)).run();
    }
  },
};

export const accessArea: Area = { projections: [tokensProjection] };
