import type { Area } from "../area.ts";
import { searchFollower } from "./search/follower.ts";

export const auditArea: Area = { followers: [searchFollower] };
