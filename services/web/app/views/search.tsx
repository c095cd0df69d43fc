import type { VNode } from "preact";
import type { Reply } from "../../../api/client.ts";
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
  const { value, type, address, tag, where, stack, at, ever } = query;
  const question = { value, type, address, tag, where, stack, at, ever };
  return (
    <>
      <Heading title="Search">
        <span class="muted">Resources across every stack: now, at a time, or ever.</span>
      </Heading>
      <Form class="card padded column" onSubmit={(fields) => navigate(href("/search", fields))}>
        <div class="fields search">
          <Field label="Value" name="value" value={value} type="search" placeholder="An id, an IP, a name" autofocus />
          <Field label="At" name="at" value={at} placeholder="now, 2026-03-03, 2 days ago" />
          <label class="check">
            <input key={ever} type="checkbox" name="ever" value="true" defaultChecked={ever === "true"} /> Ever
          </label>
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

function Results({ question }: { question: Query }): VNode {
  const row = (found: Found, instant: string | undefined): VNode => (
    <tr>
      <td>
        <a href={stackHref(found.stack)}>{found.stack}</a>
      </td>
      <td>
        <Address {...found} at={instant ?? (found.until && found.to)} />
      </td>
      <td>
        <DeploymentLink stack={found.stack} number={found.from} /> to{" "}
        <DeploymentLink stack={found.stack} number={found.to} />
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
      {(rows, { resources, instant, notSearched }) => (
        <>
          <div class="bar">
            <h2>
              {instant ? (
                <span>
                  As of <Time time={instant} />
                </span>
              ) : question.ever ? (
                "At any time"
              ) : (
                "Now"
              )}
            </h2>
            <a class="push" href={href("/api/v1/find", { ...question, format: "csv" })} download="resources.csv">
              Download CSV
            </a>
          </div>
          <NotSearched stacks={notSearched} />
          {resources.length === 0 ? (
            <Empty title="Nothing matches">A value must match in full, and secrets cannot be searched for.</Empty>
          ) : (
            <Table columns={{ Stack: 15, Resource: 39, Deployments: 14, Since: 16, Until: 16 }}>{rows}</Table>
          )}
        </>
      )}
    </Paged>
  );
}
