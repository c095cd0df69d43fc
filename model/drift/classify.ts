import { append } from "../groups.ts";
import type { ResourceName } from "../resource.ts";
import { type Assessment, type Differing, differingOf } from "./assessment.ts";
import { Comparer } from "./compare.ts";
import { type Difference, REAL } from "./difference.ts";
import { isCheckable, type Observation, type Reading } from "./observation.ts";

export type Compared = Reading & { differences: Difference[] };

/** So many resources of one provider are suspect when they are all that it has, or at least half. */
const SUSPECT = { all: 3, half: 5 };

const WHOLE: Difference = { path: [], ...REAL };

export function compare(reading: Reading): Compared {
  const { stored, observed, sets } = reading;
  const comparer = new Comparer(stored.type, sets);
  return { ...reading, differences: observed ? comparer.differences(stored.attributes, observed.attributes) : [WHOLE] };
}

/**
 * Wrong credentials, or a wrong region, look just like everything being deleted: such readings are set aside.
 * `unlisted` are the resources that a file which lists only its drift found as they are stored.
 */
export function withoutSuspects(
  observation: Observation,
  unlisted: ResourceName[] = [],
): { observation: Observation; suspects: Differing[] } {
  const unread = new Set(observation.unchecked.map(({ address }) => address));
  const read = observation.stored.filter((resource) => isCheckable(resource) && !unread.has(resource.address));
  const goneByProvider = new Map<string, Reading[]>();
  for (const reading of observation.readings) {
    if (!reading.observed) append(goneByProvider, reading.stored.provider, reading);
  }
  const suspects: Differing[] = [];
  const doubted = new Set<Reading>();
  for (const [provider, gone] of goneByProvider) {
    const total =
      read.filter((resource) => resource.provider === provider).length +
      // A plan names no aliases.
      unlisted.filter((resource) => resource.provider.split("#")[0] === provider).length;
    if (gone.length < (gone.length >= total ? SUSPECT.all : Math.max(SUSPECT.half, total / 2))) continue;
    for (const reading of gone) doubted.add(reading);
    suspects.push({
      ...{ address: provider, type: "provider", kind: "suspect", stored: {}, observed: {}, sensitive: [] },
      differences: [WHOLE],
      note: `suspect observation: ${gone.length} of ${total} resources seem to be gone; check the credentials, account and region`,
    });
  }
  const reason = "it seems to be gone, with too many others to believe it";
  return {
    suspects,
    observation: {
      ...observation,
      readings: observation.readings.filter((reading) => !doubted.has(reading)),
      unchecked: [
        ...observation.unchecked,
        ...Array.from(doubted, ({ stored }) => ({ address: stored.address, reason })),
      ],
    },
  };
}

export function assessmentOf({ stored, unchecked, failure }: Observation, compared: Compared[]): Assessment {
  const types = new Map(stored.filter(isCheckable).map(({ address, type }) => [address, type]));
  const byAddress = (a: { address: string }, b: { address: string }): number => (a.address < b.address ? -1 : 1);
  return {
    differing: compared
      .filter(({ differences }) => differences.length > 0)
      .map((reading) => differingOf(reading, reading.differences))
      .sort(byAddress),
    unchecked: unchecked.map((each) => ({ ...each, type: types.get(each.address) ?? "" })).sort(byAddress),
    checked: failure ? compared.length : Math.max(0, types.size - unchecked.length),
    failure,
  };
}
