# Copy to .github/workflows/infrastructure.yml. statetape must be a dependency in the repository's package.json.
name: infrastructure

on:
  pull_request:
  push:
    branches: [main]

env:
  STATETAPE_SERVER: ${{ vars.STATETAPE_SERVER }}
  STATETAPE_TOKEN: ${{ secrets.STATETAPE_TOKEN }} # a deployer's token
  TF_HTTP_PASSWORD: ${{ secrets.STATETAPE_TOKEN }} # only if statetape is the backend

jobs:
  plan:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - uses: opentofu/setup-opentofu@v1
        with: { tofu_wrapper: false }
      - run: npm ci && tofu init -input=false
      - run: exec node_modules/.bin/statetape run shop-prod --markdown gate.md -- tofu plan -input=false
      - name: Show the gate's result, also when it blocks
        if: ${{ !cancelled() && hashFiles('gate.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: |
          cat gate.md >> "$GITHUB_STEP_SUMMARY"
          gh pr comment "$PULL_REQUEST" --body-file gate.md --edit-last --create-if-none

  apply:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    concurrency: shop-prod
    permissions:
      contents: read
    env:
      STATETAPE_SPOOL: /tmp/statetape-spool
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - uses: opentofu/setup-opentofu@v1
        with: { tofu_wrapper: false }
      - run: npm ci && tofu init -input=false
      # With exec, the signal that cancels the job reaches statetape, and so the tool.
      - run: exec node_modules/.bin/statetape run shop-prod -- tofu apply -input=false -auto-approve
      - name: Keep what could not be sent (it is sealed)
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: statetape-spool
          path: /tmp/statetape-spool
          if-no-files-found: ignore
