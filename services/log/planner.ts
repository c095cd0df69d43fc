// Keeps SQLite's query planner from making a look-up cost as much as the history.
import type Sqlite from "better-sqlite3";

const INDEXES = `
  select t.name as tbl, iif(t.wr and i.origin = 'pk', t.name, i.name) as idx, (select count(*) from pragma_index_info(i.name)) as columns
  from pragma_table_list t, pragma_index_list(t.name) i where t.schema = 'main' and t.name not like 'sqlite_%'`;

/**
 * With no statistics SQLite takes `stream = ?` to be selective, and scans a whole stream by its primary key where an
 * index would do. Fixed statistics give every database the same plans, whatever it holds.
 */
export function fixStatistics(client: Sqlite.Database): void {
  const indexes = client.prepare(INDEXES).all() as { tbl: string; idx: string; columns: number }[];
  const exists = client.prepare("select 1 from sqlite_schema where name = 'sqlite_stat1'").get();
  if (exists && client.prepare("select count(*) from sqlite_stat1").pluck().get() === indexes.length) return;
  client
    .transaction(() => {
      client.exec("analyze sqlite_schema; delete from sqlite_stat1");
      for (const { tbl, idx, columns } of indexes) {
        const rowsPerKey = Array.from({ length: columns }, (_, n) => (n === columns - 1 ? 1 : n === 0 ? 10_000 : 10));
        client.prepare("insert into sqlite_stat1 values (?, ?, ?)").run(tbl, idx, [1_000_000, ...rowsPerKey].join(" "));
      }
      client.exec("analyze sqlite_schema");
    })
    .immediate();
}

/** Drizzle binds every limit, and SQLite plans a statement again on each run if its limit is a bare parameter. */
export function planOnce(client: Sqlite.Database): void {
  const prepare = client.prepare.bind(client);
  client.prepare = ((source: string) => prepare(source.replaceAll(" limit ?", " limit ? + 0"))) as typeof prepare;
}
