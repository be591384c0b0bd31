import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { bufferedResponse, isSuccess, type KubeResponse } from '../../core/kube/transport.ts';

/** A request as both versions of HTTP take it. */
export interface Outgoing {
  method: string;
  /** With the server's prefix and the query. */
  path: string;
  headers: OutgoingHttpHeaders;
  body?: Buffer;
  signal?: AbortSignal;
  stream?: boolean;
}

/** A reply whose body throws if it is cut short. */
export interface Incoming {
  status: number;
  headers: IncomingHttpHeaders;
  body: AsyncIterable<Buffer>;
}

export async function responseOf(
  { status, headers, body }: Incoming,
  stream: boolean | undefined,
  explain: (error: unknown) => unknown,
): Promise<KubeResponse> {
  const header = (name: string): string | undefined => {
    const value = headers[name.toLowerCase()];
    // Node reads header bytes as Latin-1, and the API server writes UTF-8.
    return value === undefined ? undefined : Buffer.from(String(value), 'latin1').toString();
  };
  if (!stream || !isSuccess(status)) {
    const bytes = await readAll(body);
    const plain = header('content-encoding') === 'gzip' ? await promisify(gunzip)(bytes) : bytes;
    return bufferedResponse(status, header, plain);
  }
  async function* chunks(): AsyncIterable<Buffer> {
    try {
      yield* body;
    } catch (error) {
      throw explain(error);
    }
  }
  return { status, header, chunks, text: async (): Promise<string> => (await readAll(chunks())).toString() };
}

async function readAll(body: AsyncIterable<Buffer>): Promise<Buffer> {
  const parts: Buffer[] = [];
  for await (const part of body) parts.push(part);
  return Buffer.concat(parts);
}
