import { userInfo } from "node:os";

export function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container can run under a user id that has no name.
    return String(process.getuid?.());
  }
}
