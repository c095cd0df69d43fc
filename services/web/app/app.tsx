import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import type { Reply } from "../../api/client.ts";
import { client, signOut, stale, user } from "./api.ts";
import { useKeys } from "./keys.ts";
import { useAction, useLoad } from "./load.ts";
import { navigate, type Place, place } from "./location.ts";
import { Failure, NoSuchPage, Notice, Show } from "./parts/states.tsx";
import { Tabs } from "./parts/tabs.tsx";
import { useStore } from "./store.ts";
import { switchTheme } from "./theme.ts";
import { Fleet } from "./views/fleet.tsx";
import { Replay } from "./views/replay/replay.tsx";
import { Search } from "./views/search.tsx";
import { SignIn } from "./views/sign-in.tsx";
import { Stack } from "./views/stack/stack.tsx";

export function App(): VNode {
  const caller = useStore(user);
  const start = useLoad("me", async () => user.set(await client.call("GET /me")));
  if (caller === null) return <SignIn />;
  return caller ? <Shell {...caller} /> : <Show loaded={start}>{() => null}</Show>;
}

function Shell({ name, role, stacks }: Reply<"GET /me">): VNode {
  const here = useStore(place);
  const isStale = useStore(stale);
  const leaving = useAction(signOut);
  const main = useRef<HTMLElement>(null);
  const [, section = "", stack] = here.path.split("/");
  useKeys({ "/": goToSearch });
  useLayoutEffect(() => {
    // A link that has gone with its view leaves the focus nowhere.
    if (document.activeElement !== document.body) return;
    (main.current!.querySelector<HTMLElement>("[autofocus]") ?? main.current!).focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [here.path]);
  return (
    <>
      <button type="button" class="skip" onClick={() => main.current!.focus()}>
        Skip to the content
      </button>
      <header class="top">
        <a class="brand" href="/">
          <img src="/assets/logo.svg" alt="" /> statetape
        </a>
        <Tabs
          label="Main"
          current={section === "stacks" ? "" : section}
          tabs={{ "": "Fleet", replay: "Replay", search: "Search" }}
          hrefOf={(tab) => `/${tab}`}
        />
        <span class="muted push">
          {name} · {role}
          {stacks && ` of ${stacks.join(", ")}`}
        </span>
        <button type="button" class="quiet" onClick={switchTheme}>
          Theme
        </button>
        <button type="button" class="quiet" onClick={() => leaving.run()}>
          Sign out
        </button>
      </header>
      <main ref={main} tabIndex={-1}>
        <Failure error={leaving.error} />
        {isStale && <Notice>This node cannot reach the cluster's log, so what you see may be out of date.</Notice>}
        <Boundary key={`${section}/${stack}`}>
          <View {...here} />
        </Boundary>
      </main>
    </>
  );
}

function goToSearch(): void {
  const filter = document.querySelector<HTMLElement>("main [type=search]");
  if (filter) filter.focus();
  else navigate("/search");
}

function Boundary({ children }: { children: VNode }): VNode {
  const [error, retry] = useErrorBoundary();
  return error ? <Failure error={error} retry={retry} /> : children;
}

function View({ path, query }: Place): VNode {
  const [, section, stack, view = ""] = path.split("/");
  if (section === "") return <Fleet query={query} />;
  if (section === "replay") return <Replay query={query} />;
  if (section === "search") return <Search query={query} />;
  if (stack) return <Stack name={decodeURIComponent(stack)} view={view} query={query} />;
  return <NoSuchPage />;
}
