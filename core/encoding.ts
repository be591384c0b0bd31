import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, concatBytes } from '@noble/hashes/utils.js';
import { DavitError } from './errors.ts';

export type Bytes = Uint8Array<ArrayBuffer>;

/** Four times the largest manifest, which leaves room for the same objects as text and as JSON. */
const MAX_INFLATED_BYTES = 256 * 1024 * 1024;

export async function gzip(text: string): Promise<Bytes> {
  const { readable, writable } = new CompressionStream('gzip');
  // On Node, piping from a Blob costs more than compressing a small value does. The reader gets any error.
  const writer = writable.getWriter();
  void Promise.allSettled([writer.write(new TextEncoder().encode(text)), writer.close()]);
  const parts: Bytes[] = [];
  for await (const part of readable) parts.push(part);
  return concatBytes(...parts) as Bytes;
}

export async function gunzip(parts: Uint8Array[], maxBytes: number = MAX_INFLATED_BYTES): Promise<string> {
  return (await inflate(parts, maxBytes)).text();
}

export async function inflate(parts: Uint8Array[], maxBytes: number): Promise<Blob> {
  const inflated: Bytes[] = [];
  let size = 0;
  for await (const part of new Blob(parts as Bytes[]).stream().pipeThrough(new DecompressionStream('gzip'))) {
    size += part.length;
    if (size > maxBytes) throw new DavitError('limit-exceeded', `it inflates past the limit of ${maxBytes >> 20} MiB`);
    inflated.push(part);
  }
  return new Blob(inflated);
}

/** 128 bits of SHA-256, in hex. */
export function digest(data: string | Uint8Array): string {
  return bytesToHex(sha256(typeof data === 'string' ? new TextEncoder().encode(data) : data).subarray(0, 16));
}

export function randomHex(bytes: number): string {
  return bytesToHex(crypto.getRandomValues(new Uint8Array(bytes)));
}
