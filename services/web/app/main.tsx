import { render } from "preact";
import { App } from "./app.tsx";
import { refresh } from "./load.ts";
import { followLinks } from "./location.ts";
import { restoreTheme } from "./theme.ts";

const REFRESH_MS = 30_000;

const refreshIfSeen = (): unknown => document.hidden || refresh();

restoreTheme();
followLinks();
setInterval(refreshIfSeen, REFRESH_MS);
document.addEventListener("visibilitychange", refreshIfSeen);
render(<App />, document.getElementById("app")!);
