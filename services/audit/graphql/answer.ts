import {
  type DocumentNode,
  defaultFieldResolver,
  execute,
  type FormattedExecutionResult,
  GraphQLError,
  parse,
  validate,
} from "graphql";
import type { Caller } from "../../access/caller.ts";
import { localClient } from "../../api/local-client.ts";
import { asProblem } from "../../api/replies.ts";
import type { Core } from "../../core.ts";
import { Pacer } from "../../pacer.ts";
import { Budget, checkShape, MAX_COST, MAX_TOKENS, QUERY_COST, REPLAY_COST } from "./limits.ts";
import { type Ask, rootOf } from "./resolvers.ts";
import { schema } from "./schema.ts";

export interface GraphqlRequest {
  query: string;
  variables?: Record<string, unknown> | null | undefined;
  operationName?: string | null | undefined;
}

const TOO_COSTLY = new GraphQLError(`the query costs more than ${MAX_COST}; ask for fewer fields or smaller pages`);

/** Every field is answered by the REST routes, called as the same caller. */
export async function answerGraphql(
  core: Core,
  caller: Caller,
  { query, variables, operationName }: GraphqlRequest,
): Promise<FormattedExecutionResult> {
  let document: DocumentNode;
  try {
    document = parse(query, { maxTokens: MAX_TOKENS });
    checkShape(document);
  } catch (error) {
    return { errors: [error instanceof GraphQLError ? error : new GraphQLError("the query is nested too deeply")] };
  }
  const faults = validate(schema, document);
  if (faults.length > 0) return { errors: faults };

  const budget = new Budget();
  const { data, errors } = await execute({
    schema,
    document,
    operationName,
    variableValues: variables,
    rootValue: rootOf(inTurn(core, caller, budget)),
    fieldResolver(...field) {
      if (!budget.spend(1)) throw TOO_COSTLY;
      return defaultFieldResolver(...field);
    },
  });
  // A part of the answer must not pass for the whole.
  return budget.isExceeded ? { errors: [TOO_COSTLY] } : { data, errors: errors?.map(formatError) };
}

/** One query at a time, so that other requests are served between them. */
function inTurn(core: Core, caller: Caller, budget: Budget): Ask {
  const [client, pacer] = [localClient(core, caller), new Pacer()];
  let turn: Promise<unknown> = Promise.resolve();
  return (operation, input) => {
    budget.spend(operation === "POST /replays" ? REPLAY_COST : QUERY_COST);
    const answer = turn.then(async () => {
      await pacer.pause();
      if (budget.isExceeded) throw TOO_COSTLY;
      return client.call(operation, input);
    });
    turn = answer.catch(() => {});
    return answer;
  };
}

function formatError(error: GraphQLError): ReturnType<GraphQLError["toJSON"]> {
  if (!error.originalError || error.originalError instanceof GraphQLError) return error.toJSON();
  const { kind, message } = asProblem(error.originalError);
  return { ...error.toJSON(), message, extensions: { kind } };
}
