stacks:
  shop:
    drift: { schedule: "*/5 * * * * *", tool: tofu, dir: . } # every five seconds
