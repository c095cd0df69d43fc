import fc from "fast-check";
import { expect, test } from "vitest";
import { Secret } from "../value.ts";
import { Matcher } from "./matcher.ts";
import { recognise } from "./recognise.ts";
import { Redactor } from "./redactor.ts";

const resource = (attributes, marks = [], type = "a_b", address = `${type}.x`) => ({
  address,
  type,
  mode: "managed",
  provider: "a",
  dependencies: [],
  attributes,
  sensitive: marks.map((name) => [name]),
});
const shown = (subject, ...others) =>
  new Redactor(recognise([subject, ...others]), (text) => `${text.length}`).resource(subject).attributes;
const hidden = expect.any(Secret);

test("names and forms give secrets away, and settings and references do not", () => {
  const secret = {
    password: "x",
    clientSecret: "abc",
    DB_PASSWORD: "abc",
    primary_access_key: "k",
    pem: "-----BEGIN EC PRIVATE KEY-----\nabc",
    url: "postgres://u:pw@host/db",
    json: '[{"name":"API_TOKEN","value":"abc"}]',
    script: "export DB_PASSWORD=hunter22",
  };
  const plain = {
    http_tokens: "optional",
    secret_arn: "arn:aws:x",
    secret: "projects/p/secrets/s",
    password_length: 8,
    get_password_data: false,
    token: "",
    kms_key_id: "abc",
    link: "https://example.com:443/a@b",
    policy: '{"Action":"secretsmanager:GetSecretValue"}',
  };
  expect(shown(resource({ ...secret, ...plain }))).toEqual({
    ...Object.fromEntries(Object.keys(secret).map((name) => [name, hidden])),
    ...plain,
  });
  expect(
    shown(
      resource({
        env: [
          { name: "PASSWORD", value: "a" },
          { name: "PORT", value: "1" },
        ],
      }),
    ).env.map(({ value }) => value),
  ).toEqual([hidden, "1"]);
  expect(shown(resource({ result: "abc", length: 3 }, [], "random_password"))).toEqual({ result: hidden, length: 3 });
});

test("a credential is hidden wherever it appears: inside text, encoded, or as a key", () => {
  const key = 'k3y/"with"<marks>';
  const copies = {
    inside: `a ${key} b`,
    base64: btoa(`x${key}yz`),
    json: JSON.stringify({ a: key }),
    url: `?k=${encodeURIComponent(key)}`,
  };
  const attributes = shown(resource({ ...copies, map: { [key]: 1 } }), resource({ value: key }, ["value"], "c_d"));
  expect(attributes).toEqual({ inside: hidden, base64: hidden, json: hidden, url: hidden, map: expect.anything() });
  expect(Object.keys(attributes.map)).toEqual([expect.stringMatching(/^\(secret \d+\)$/)]);
  expect(
    shown(resource({ copy: "inner-Secret-1" }), resource({ data: btoa("inner-Secret-1") }, ["data"], "c_d")).copy,
  ).toEqual(hidden);
});

test.each([
  "orders",
  "production",
  "eu-west-1",
  "arn:aws:iam::1:role/x",
  "10.0.0.0/16",
  "t3.medium",
  "db.internal.example.com",
  "shop-assets-2024",
])("%s does not spread from a sensitive slot", (text) => {
  const slot = resource({ value: text }, ["value"], "c_d");
  expect(shown(resource({ copy: text }), slot, resource({ id: "shop-assets-2024" }, [], "e_f")).copy).toBe(text);
  expect(shown(slot).value).toEqual(hidden);
});

test("an id that was made from a secret is not public", () => {
  expect(shown(resource({ name: "/hooks/T0ken-123", id: "/hooks/T0ken-123" }, ["name"])).id).toEqual(hidden);
  expect(
    shown(
      resource({ id: "Gen3rated-text" }, [], "random_string"),
      resource({ value: "Gen3rated-text" }, ["value"], "c_d"),
    ).id,
  ).toEqual(hidden);
});

test("prose keeps all but its credentials, even where they overlap", () => {
  const redactor = new Redactor({ values: ["abcd-1234", "1234-wxyz"], marks: [] }, String);
  expect(redactor.text("abcd-1234-wxyz, then 1234-wxyz.")).toBe("(secret), then (secret).");
});

test("the matcher agrees with a plain search", () => {
  const text = (minLength, maxLength) => fc.string({ unit: fc.constantFrom("é", "!"), minLength, maxLength });
  fc.assert(
    fc.property(fc.array(text(8, 11), { maxLength: 20 }), text(0, 60), (secrets, haystack) => {
      const starts = secrets.map((secret) => haystack.indexOf(secret)).filter((start) => start >= 0);
      expect(new Matcher(secrets).find(haystack)?.[0]).toBe(starts.length > 0 ? Math.min(...starts) : undefined);
    }),
    { seed: 3, numRuns: 500 },
  );
});

test.each([
  ["Helm values", "auth:\r\n  rootPassword: Tr0ub4dor-3 # rotated\r\n", "Tr0ub4dor-3"],
  ["quoted YAML", 'db:\n  - "x"\napiKey: "two words 9"\n', "two words 9"],
  ["an INI file", "[default]\naws_secret_access_key = wJalr/K7MDENG\n", "wJalr/K7MDENG"],
  ["indented JSON", '\n  {"JWTSecret": "Tr0ub4dor-3"}', "Tr0ub4dor-3"],
  ["a header", "Bearer 0123456789abcdefgh", "0123456789abcdefgh"],
  ["a signed URL", "https://a.example/b?sv=1&sig=0123456789abcdefghijk%3D", "0123456789abcdefghijk%3D"],
  ["a service's token", `ghp_${"aB3".repeat(12)}`, `ghp_${"aB3".repeat(12)}`],
  ["a manifest", { kind: "Secret", data: { dsn: btoa("Tr0ub4dor-3") } }, "Tr0ub4dor-3"],
])("a secret in %s is hidden, and so are its copies", (_, holder, copy) => {
  const attributes = shown(resource({ holder, copy: `(${copy})` }));
  expect(attributes.holder.data ?? attributes.holder).toEqual(hidden);
  expect(attributes.copy).toEqual(hidden);
});

test("references to secrets, templates and code stay readable", () => {
  const attributes = {
    values: ["auth:\n  existingSecret: db-credentials\n  password: {{ .Values.password }}\n  token: '$(TOKEN)'\n"],
    source: 'token = fetch_token()\npassword = os.environ["PASSWORD"]\n',
    secret_key_ref: [{ secret: "db-password", version: "latest" }],
    secret_id: "db-password",
    app_settings: { DB_PASSWORD: "@Microsoft.KeyVault(SecretUri=https://kv.vault.azure.net/secrets/db)" },
    token_validity_units: [{ access_token: "minutes", refresh_token: "days" }],
    encryption_key: "alias/aws/s3",
  };
  expect(shown(resource(attributes))).toEqual(attributes);
});

test("what a marked value is called decides whether a plain one spreads", () => {
  const others = [
    resource({ result: "qwhzkfnvbxld" }, [], "random_password"),
    resource({ name: "/app/db/password", value: "swordfish" }, [], "aws_ssm_parameter"),
    resource({ name: "/app/environment", value: "shop-prod" }, [], "aws_ssm_parameter", "aws_ssm_parameter.env"),
    resource({ data: { username: "orders_app", seed: "correct-horse" } }, [], "kubernetes_secret"),
  ];
  const copies = ["qwhzkfnvbxld", "swordfish", "correct-horse", "shop-prod-logs", "orders_app"];
  expect(shown(resource({ copies }), ...others).copies).toEqual([hidden, hidden, hidden, ...copies.slice(3)]);
});

test("values of many megabytes are hidden like any other", () => {
  const long = "QUJD".repeat(3e6);
  expect(shown(resource({ marked: long, setting: `token=${long}` }, ["marked"]))).toEqual({
    marked: hidden,
    setting: hidden,
  });
}, 60_000);

test("a map can have a mark for each of its keys", () => {
  const keys = Array.from({ length: 20_000 }, (_, i) => `k${i}`);
  const subject = resource({ map: Object.fromEntries([...keys, "plain"].map((key) => [key, 1])) });
  const { map } = shown({ ...subject, sensitive: keys.map((key) => ["map", key]) });
  expect(Object.keys(map).filter((key) => !(map[key] instanceof Secret))).toEqual(["plain"]);
});
