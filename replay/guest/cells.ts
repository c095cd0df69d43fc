// The answers that the sandbox has been given. The evaluator keeps them up to date, so each is asked for only once.
import type { Answer, Batch, Query } from "../protocol.ts";
import { revive } from "./values.ts";

export interface Cell {
  id: number;
  value: unknown;
  /** The last check that read it. */
  readBy: number;
  home: Cells;
  key: string;
}

export type Cells = Map<string, Cell>;

const byId = new Map<number, Cell>();
let ask: (query: string) => string;
let check = 0;
let reads: number[] = [];
let count = 0;
let differs = false;

export function connect(host: typeof ask): void {
  ask = host;
  for (const cell of byId.values()) cell.home.delete(cell.key);
  byId.clear();
}

export function update({ changed, dropped }: Batch): void {
  for (let i = 0; i < changed.length; i++) revive(byId.get(changed[i]![0])!, changed[i]![1]);
  for (let i = 0; i < dropped.length; i++) {
    const cell = byId.get(dropped[i]!)!;
    cell.home.delete(cell.key);
    byId.delete(cell.id);
  }
}

/** Begins a check. `list` holds the cells that its last run read, and is overwritten with those that this one does. */
export function beginReads(list: number[]): void {
  check++;
  reads = list;
  count = 0;
  differs = false;
}

/** Says whether the list has changed. */
export function endReads(): boolean {
  if (reads.length === count) return differs;
  reads.length = count;
  return true;
}

export function fetchCell(home: Cells, key: string, query: Query): Cell {
  const [id, wire]: Answer = JSON.parse(ask(JSON.stringify(query)));
  const cell: Cell = { id, value: undefined, readBy: 0, home, key };
  revive(cell, wire);
  home.set(key, cell);
  byId.set(id, cell);
  return cell;
}

export function read<T>(cell: Cell): T {
  if (cell.readBy !== check) {
    cell.readBy = check;
    if (reads[count] !== cell.id) {
      reads[count] = cell.id;
      differs = true;
    }
    count++;
  }
  return cell.value as T;
}
