/** Takes away the clock and randomness, without which the past would not replay the same. Returns the way back. */
export function forbidImpurity(): () => void {
  const [{ Date: RealDate }, { now }, { random }] = [globalThis, Date, Math];
  const refuse = (reason: string) => (): never => {
    throw new Error(reason);
  };
  const clock = refuse("a policy has no clock: use `time` from the check's context");
  RealDate.now = clock;
  Math.random = refuse("a policy has no randomness");
  globalThis.Date = new Proxy(RealDate, {
    apply: clock,
    construct: (target, args, derived) => (args.length === 0 ? clock() : Reflect.construct(target, args, derived)),
  });
  return () => {
    RealDate.now = now;
    Math.random = random;
    globalThis.Date = RealDate;
  };
}
