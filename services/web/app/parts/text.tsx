import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { stringifyJson } from "../../../../model/json.ts";
import { printable, showTime } from "../../../cli/text.ts";
import { showDuration } from "../../../policies/wording.ts";
import { stackHref } from "../location.ts";

const TONES: Record<string, string> = {
  good: "succeeded clean passing create",
  bad: "failed blocked drifted failing fail error delete deleted high critical",
  warn: "interrupted unknown update changed suspect tainted locked stale started medium",
  info: "running move replace waived",
};

/** The colour of one of the API's words. */
export function toneOf(word: string): string {
  return Object.keys(TONES).find((tone) => TONES[tone]!.split(" ").includes(word)) ?? "plain";
}

export function Badge({ word, children }: { word: string; children?: ComponentChildren }): VNode {
  return <span class={`badge ${toneOf(word)}`}>{children ?? word}</span>;
}

/** One of the API's messages, which start in lower case or with a name, and put commands between backticks. */
export function Message({ text }: { text: string }): VNode {
  const capitalised = /^(?:the|an?|there|this|that|it|no|cannot|give|something) /.test(text)
    ? text[0]!.toUpperCase() + text.slice(1)
    : text;
  return (
    <span>
      {capitalised.split(/`([^`]+)`/).map((part, index) => (index % 2 === 0 ? part : <code key={index}>{part}</code>))}
    </span>
  );
}

export function count(number: number, noun: string, nouns = `${noun}s`): string {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : nouns}`;
}

export function Time({ time }: { time: string }): VNode {
  return <time dateTime={time}>{showTime(time)}</time>;
}

export function Ago({ time }: { time: string }): VNode {
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  return (
    <time dateTime={time} title={showTime(time)}>
      {seconds < 60 ? "just now" : `${showDuration(seconds).split(" ")[0]} ago`}
    </time>
  );
}

export function Heading({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  useLayoutEffect(() => {
    document.title = `${title} · statetape`;
  }, [title]);
  return (
    <div class="heading">
      <h1>{title}</h1>
      {children}
    </div>
  );
}

/** An address or an attribute's path, which wraps between its steps. */
export function Name({ text }: { text: string }): VNode {
  return (
    <code>
      {printable(text)
        .split(/(?=[.[])/)
        .map((step) => [<wbr key="break" />, step])}
    </code>
  );
}

interface AddressProps {
  stack: string;
  address: string;
  deposed?: string | undefined;
  at?: string | number | undefined;
}

export function Address({ stack, address, deposed, at }: AddressProps): VNode {
  if (address === "") return <span class="muted">the whole stack</span>;
  return (
    <span>
      <a href={stackHref(stack, "resource", { address, at })}>
        <Name text={address} />
      </a>
      {deposed && <Badge word="deposed">deposed {deposed}</Badge>}
    </span>
  );
}

export function DeploymentLink({ stack, number }: { stack: string; number: number }): VNode {
  return <a href={stackHref(stack, "changes", { at: number })}>#{number}</a>;
}

/** As JSON, so that null differs from "null". A secret shows the start of its digest, which tells when it changed. */
export function Value({ value = null }: { value?: unknown }): VNode {
  const lines = stringifyJson(value, 2).split("\n").map(printable);
  const parts = lines.join("\n").split(/\{\n\s*"\$secret": "(\w{6})\w*"\n\s*\}/);
  return (
    <code class={value === null ? "value muted" : "value"}>
      {parts.map((part, index) => (index % 2 === 0 ? part : <Badge word="secret">secret {part}</Badge>))}
    </code>
  );
}
