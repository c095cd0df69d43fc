import { Client, credentials, Metadata, status } from "@grpc/grpc-js";
import { formatPath, type Path } from "../../model/path.ts";
import {
  type Diagnostic,
  decodeMessage,
  encodeMessage,
  METHODS,
  type MethodName,
  methodPath,
  type Protocol,
  type WirePath,
} from "./messages.ts";
import { NoAnswer, ProviderError } from "./provider.ts";

const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;
const ERROR = 1;

export interface WireState {
  state: { msgpack: Uint8Array } | null;
  private: Uint8Array;
}

/** The members of all replies. Each method fills its own. */
export interface WireReply extends WireState {
  diagnostics: Diagnostic[];
  replaces: WirePath[];
  found: (WireState & { type: string })[];
}

/** Calls to one plugin. */
export class Connection {
  readonly #client: Client;

  constructor(
    readonly protocol: Protocol,
    socket: string,
  ) {
    this.#client = new Client(`unix:${socket}`, credentials.createInsecure(), {
      "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
      "grpc.enable_http_proxy": 0,
      "grpc.enable_channelz": 0,
      // An apply must never be sent twice.
      "grpc.enable_retries": 0,
    });
  }

  async call(name: MethodName, request: object, seconds: number): Promise<WireReply> {
    return decodeMessage(this.protocol, METHODS[name].reply, await this.bytes(name, request, seconds));
  }

  bytes(name: MethodName, request: object, seconds: number): Promise<Buffer> {
    const body = encodeMessage(this.protocol, METHODS[name].request, request);
    const same = (bytes: Buffer): Buffer => bytes;
    const options = { deadline: Date.now() + seconds * 1000 };
    return new Promise((resolve, reject) => {
      this.#client.makeUnaryRequest(
        methodPath(this.protocol, name),
        same,
        same,
        body,
        new Metadata(),
        options,
        (error, reply) => {
          if (!error) resolve(reply!);
          else if (error.code === status.DEADLINE_EXCEEDED)
            reject(new NoAnswer(`the provider did not answer within ${seconds} s`));
          else if (error.code === status.UNKNOWN) reject(new ProviderError(error.details));
          else reject(new NoAnswer(`the provider stopped answering (${status[error.code]})`));
        },
      );
    });
  }

  close(): void {
    this.#client.close();
  }
}

export function errorIn({ diagnostics }: Pick<WireReply, "diagnostics">): ProviderError | undefined {
  const errors = diagnostics.filter(({ severity }) => severity === ERROR);
  const lines = errors.map(({ path, summary, detail }) =>
    [path && formatPath(readPath(path)), summary, detail]
      .filter(Boolean)
      .join(": ")
      .replace(/\s*\n\s*/g, " "),
  );
  return lines.length > 0 ? new ProviderError([...new Set(lines)].join("; ")) : undefined;
}

export function readPath({ steps }: WirePath): Path {
  return steps.map((each) => (each.step === "index" ? Number(each.index.toString()) : each[each.step]));
}
