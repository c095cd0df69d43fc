import { buildSchema } from "graphql";

const PAGING = "limit: Int = 100, cursor: String";
const PERIOD = "since: String, until: String";
const CHANGE_FILTERS = `${PERIOD}, actor: String, action: [String!], type: String, address: String, path: String, ${PAGING}`;
const DEPLOYMENT_FILTERS = `${PERIOD}, actor: String, commit: String, outcome: String, source: String, ${PAGING}`;
const FINDING =
  "policy: String! address: String! verdict: String! message: String! chain: [String!]! severity: String! waiver: Waiver";
const EXPOSURE = "since: String! until: String open: Boolean! seconds: Float!";
const NAME = "address: String! deposed: String type: String! mode: String!";

/** Arguments and fields have the names, and the meanings, that they have in the REST routes. */
export const schema = buildSchema(`
  "Any JSON value. A hidden one is an object with the member $secret"
  scalar JSON

  type Query {
    stacks(${PAGING}): StackPage!
    stack(name: String!): Stack
    find(
      stack: [String!], type: String, address: String, mode: String, id: String, where: [String!], tag: [String!],
      value: String, at: String, ever: Boolean, ${PERIOD}, ${PAGING}
    ): FoundPage!
    changes(stack: [String!], ${CHANGE_FILTERS}): ChangePage!
    deployments(stack: [String!], ${DEPLOYMENT_FILTERS}): DeploymentPage!
  }

  type Stack {
    name: String!
    version: Int!
    opaque: Boolean!
    lock: Lock
    "at is a deployment's number, v and an event's version, or a time. The default is now"
    state(at: String, type: String, address: String, ${PAGING}): State
    diff(from: String!, to: String, ${PAGING}): ChangePage
    changes(${CHANGE_FILTERS}): ChangePage!
    deployment(number: Int!): Deployment
    deployments(${DEPLOYMENT_FILTERS}): DeploymentPage!
    "Those that were only checked, too"
    plans(${PERIOD}, ${PAGING}): EventPage!
    events(type: String, address: String, actor: String, ${PERIOD}, ${PAGING}): EventPage!
    "What the published policies say about it now"
    compliance: Compliance
    "Published or built-in policies, over its history. since and until can also be deployments' numbers"
    replay(policies: [String!]!, ${PERIOD}): Replay
    "The latest result, without looking again"
    drift: Drift
    "Those that were open at some time in the period"
    driftFindings(${PERIOD}, ${PAGING}): DriftFindingPage
  }

  type Policy { name: String! hash: String! version: Int severity: String! level: String! matched: Int! notes: [String!]! }
  type Waiver { id: String! reason: String! expires: String! }
  type Compliance { status: String! policies: [Policy!]! findings: [CurrentFinding!]! }
  type CurrentFinding { ${FINDING} introduced: Boolean! }
  type Replay { deployments: Int! policies: [Policy!]! totals: JSON! findings: [Finding!]! observed: [Sighting!]! }
  type Finding { ${FINDING} ${EXPOSURE} from: Int! to: Int! actor: String! who: String blocks: [Int!]! }
  "A failure that no deployment's state shows"
  type Sighting { ${FINDING} ${EXPOSURE} cause: String! after: Int! }

  type Drift {
    status: String!
    time: String
    stale: Boolean!
    checked: Int!
    failure: String
    findings: [DriftFinding!]!
    unchecked: JSON!
    muted: JSON!
  }
  type DriftFinding {
    id: String!
    address: String!
    type: String!
    kind: String!
    severity: String
    attributes: [AttributeChange!]!
    firstSeen: String!
    lastSeen: String!
    ended: JSON
  }
  type DriftFindingPage { findings: [DriftFinding!]! next: String }

  type Lock { id: String! actor: String! who: String! operation: String! time: String! }
  type Point { deployment: Int! version: Int time: String instant: String }
  type State { at: Point! resources: [Resource!]! outputs: JSON! next: String }

  type Resource {
    stack: String!
    ${NAME}
    provider: String!
    tainted: Boolean
    attributes: JSON!
    attribute(path: String!): JSON
    dependencies(depth: Int = 1, across: Boolean): Reach
    "With depth: null, its blast radius"
    dependents(depth: Int = 1, across: Boolean): Reach
    blame: [Blame!]
    history(${PAGING}): ChangePage
  }

  type Reach { nodes: [Node!]! edges: [Edge!]! notSearched: [NotSearched!]! }
  type Node { id: String! stack: String! ${NAME} distance: Int! resource: Resource }
  type Edge { from: String! to: String! path: String implied: Boolean }
  type Blame { path: String! value: JSON deployment: Int! actor: String! who: String time: String! }

  type Found {
    stack: String!
    ${NAME}
    from: Int!
    to: Int!
    since: String!
    until: String
    "As it was at the time searched, or else when it last matched"
    resource: Resource
  }

  type Change {
    stack: String
    ${NAME}
    action: String!
    movedFrom: String
    attributes: [AttributeChange!]!
    deployment: Int
    actor: String
    who: String
    time: String
  }
  type AttributeChange { path: String! before: JSON after: JSON }

  type Deployment {
    stack: String!
    number: Int!
    id: String!
    time: String!
    finished: String
    approximate: Boolean!
    actor: String!
    source: String!
    outcome: String!
    claims: JSON!
    "How many resources it changed, by action"
    counts: JSON!
    changes(${PAGING}): ChangePage
    state(type: String, address: String, ${PAGING}): State
    "Each plan's counts are in its data"
    plans(${PAGING}): EventPage!
    "What its plans meant to do to each resource"
    planned(${PAGING}): EventPage!
    events(type: String, address: String, ${PAGING}): EventPage!
  }

  type Event { version: Int! type: String! time: String! actor: String! deployment: Int address: String data: JSON }
  type NotSearched { stack: String! reason: String! }

  type StackPage { stacks: [Stack!]! next: String }
  type FoundPage { instant: String since: String until: String resources: [Found!]! notSearched: [NotSearched!]! next: String }
  type ChangePage { since: String until: String changes: [Change!]! notSearched: [NotSearched!] next: String }
  type DeploymentPage { since: String until: String deployments: [Deployment!]! next: String }
  type EventPage { since: String until: String events: [Event!]! next: String }
`);
