import { stringify } from "csv-stringify/sync";
import { stringifyJson } from "../model/json.ts";

/** Lines of CSV. Text that a spreadsheet would run as a formula gets a leading quote, and structures become JSON. */
export function formatCsv(rows: unknown[][]): string {
  return stringify(rows, {
    escape_formulas: true,
    record_delimiter: "windows",
    quoted_match: /[\r\n;\t]/,
    cast: { boolean: String, object: (value) => stringifyJson(value) },
  });
}
