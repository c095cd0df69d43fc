import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Reply } from "../../../api/client.ts";
import { NO_MATCH } from "../../../audit/wording.ts";
import { showTime } from "../../../cli/text.ts";
import { href, navigate, type Query, stackHref } from "../location.ts";
import { Field, Form } from "../parts/forms.tsx";
import { Paged, Table } from "../parts/lists.tsx";
import { Empty, NotSearched } from "../parts/states.tsx";
import { Address, DeploymentLink, Heading, Time } from "../parts/text.tsx";

type Found = Reply<"GET /find">["resources"][number];

const FILTERS = {
  type: ["Type", "aws_s3_*"],
  address: ["Address", "module.network"],
  tag: ["Tag", "Team=payments"],
  where: ["Attribute", "ingress.*.from_port=22"],
  stack: ["Stack", "prod-*"],
} as const;

export function Search({ query }: { query: Query }): VNode {
  const { value, type, address, tag, where, stack, at, since, until, ever } = query;
  const question = { value, type, address, tag, where, stack, at, since, until, ever };
  return (
    <>
      <Heading title="Search">
        <span class="muted">Resources across every stack: now, at a time, or ever.</span>
      </Heading>
      <Form class="card padded column" onSubmit={(fields) => navigate(href("/search", fields))}>
        <div class="fields search">
          <Field label="Value" name="value" value={value} type="search" placeholder="An id, an IP, a name" autofocus />
          <When key={[at, since, until, ever].join()} query={query} />
          <button type="submit" class="primary">
            Search
          </button>
        </div>
        <div class="fields">
          {Object.entries(FILTERS).map(([name, [label, example]]) => (
            <Field key={name} label={label} name={name} value={query[name]} placeholder={example} />
          ))}
        </div>
      </Form>
      <section class="card" aria-label="Results">
        {Object.values(question).some(Boolean) ? (
          <Results question={question} />
        ) : (
          <Empty title="Ask about any moment">
            Which stack ever had this IP? Which instances were there two days ago? Try{" "}
            <a href={href("/search", { where: "ingress.*.from_port=22", ever: "true" })}>
              every group that ever had a rule for port 22
            </a>
            .
          </Empty>
        )}
      </section>
    </>
  );
}

function When({ query: { at, since, until, ever } }: { query: Query }): VNode {
  const [kind, setKind] = useState(at ? "At a time" : (since ?? until) ? "In a period" : ever ? "Ever" : "Now");
  return (
    <>
      <label class="field">
        <span>When</span>
        <select value={kind} onChange={(event) => setKind(event.currentTarget.value)}>
          {["Now", "At a time", "In a period", "Ever"].map((each) => (
            <option key={each}>{each}</option>
          ))}
        </select>
      </label>
      {kind === "At a time" && <Field label="At" name="at" value={at} placeholder="2 days ago" required />}
      {kind === "In a period" && <Field label="Since" name="since" value={since} placeholder="2026-03-03" />}
      {kind === "In a period" && <Field label="Until" name="until" value={until} placeholder="now" />}
      {(kind === "Ever" || kind === "In a period") && <input type="hidden" name="ever" value="true" />}
    </>
  );
}

/** Says how the times were read. */
function titleOf(
  { instant, since, until }: Pick<Reply<"GET /find">, "instant" | "since" | "until">,
  { at, ever }: Query,
): string {
  if (at) return instant ? `As of ${showTime(instant)}` : `At ${at}`;
  if (since || until) return `From ${showTime(since) || "the start"} to ${showTime(until) || "now"}`;
  return ever ? "At any time" : "Now";
}

function Results({ question }: { question: Query }): VNode {
  const row = (found: Found, instant: string | undefined): VNode => (
    <tr>
      <td>
        <a href={stackHref(found.stack)}>{found.stack}</a>
      </td>
      <td>
        <Address {...found} at={instant ?? (question.at || (found.until && found.to))} />
      </td>
      <td>
        <DeploymentLink stack={found.stack} number={found.from} />
        {found.to > found.from && (
          <>
            {" "}
            to <DeploymentLink stack={found.stack} number={found.to} />
          </>
        )}
      </td>
      <td>
        <Time time={found.since} />
      </td>
      <td>{found.until ? <Time time={found.until} /> : <span class="muted">still matches</span>}</td>
    </tr>
  );
  return (
    <Paged
      operation="GET /find"
      input={{ query: question }}
      rows={({ resources, instant }) => resources.map((found) => row(found, instant))}
    >
      {(rows, { resources, notSearched, ...times }) => (
        <>
          <div class="bar">
            <h2>{titleOf(times, question)}</h2>
            <a class="push" href={href("/api/v1/find", { ...question, format: "csv" })} download="resources.csv">
              Download CSV
            </a>
          </div>
          <NotSearched stacks={notSearched} />
          {resources.length === 0 ? (
            <Empty title="Nothing matches">{NO_MATCH}</Empty>
          ) : (
            <Table columns={{ Stack: 15, Resource: 39, Deployments: 14, Since: 16, Until: 16 }}>{rows}</Table>
          )}
        </>
      )}
    </Paged>
  );
}
