import { eq } from "drizzle-orm";
import type { Database } from "./database.ts";
import { settings } from "./tables.ts";

export function readSetting(db: Database, name: string): string | undefined {
  return db.select().from(settings).where(eq(settings.name, name)).get()?.value;
}

export function writeSetting(db: Database, name: string, value: string | undefined): void {
  if (value === undefined) db.delete(settings).where(eq(settings.name, name)).run();
  else db.insert(settings).values({ name, value }).onConflictDoUpdate({ target: settings.name, set: { value } }).run();
}
