# Copy to .gitlab-ci.yml. statetape must be a dependency in the repository's package.json.
# Set these CI/CD variables:
#   TOOLS_IMAGE       an image with Node, git, curl and tofu
#   STATETAPE_SERVER  the server's URL
#   STATETAPE_TOKEN   a deployer's token, masked
#   GITLAB_TOKEN      a project access token with the api scope, masked, to comment on merge requests
default:
  image: $TOOLS_IMAGE
  before_script:
    - npm ci
    - tofu init -input=false

variables:
  STATETAPE_SPOOL: $CI_PROJECT_DIR/statetape-spool
  TF_HTTP_PASSWORD: $STATETAPE_TOKEN # only if statetape is the backend

plan:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - node_modules/.bin/statetape run shop-prod --markdown gate.md -- tofu plan -input=false
  # This also runs when the gate blocks.
  after_script:
    - >
      [ ! -f gate.md ] || curl --fail --silent --show-error --output /dev/null
      --header "PRIVATE-TOKEN: $GITLAB_TOKEN" --data-urlencode body@gate.md
      "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"

apply:
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: shop-prod
  script:
    - node_modules/.bin/statetape run shop-prod -- tofu apply -input=false -auto-approve
  # What could not be sent. It is sealed.
  artifacts:
    when: always
    paths: [statetape-spool/]
