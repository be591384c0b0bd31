import { DavitError, isTransient } from '../errors.ts';
import { backoffMs } from './backoff.ts';
import { type Call, parseReply, requestOf } from './call.ts';
import type { KubeClient } from './client.ts';
import type { KubeObject } from './object.ts';
import type { WatchOptions } from './resource.ts';
import { errorOfStatus, type Status } from './status.ts';

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED';
  object: T;
}

type Progress<T> = WatchEvent<T> | { type: 'BOOKMARK'; object: KubeObject };

/** A connection that lasted this long was healthy, even if nothing happened on it. */
const HEALTHY_MS = 10_000;

/**
 * Reconnects from the last version seen after any transient failure, until it is aborted or `timeoutSeconds` are up.
 * If they are up while it is failing, it throws that failure, because events may have been missed.
 */
export async function* watch<T extends KubeObject>(
  client: KubeClient,
  target: Pick<Call, 'path' | 'accept'>,
  options: WatchOptions,
): AsyncIterable<WatchEvent<T>> {
  const { clock } = client;
  const { labelSelector, fieldSelector, signal, timeoutMs } = options;
  const deadline = options.timeoutSeconds === undefined ? undefined : clock.now() + options.timeoutSeconds * 1000;
  let { resourceVersion } = options;
  for (let failures = 1; ; failures++) {
    const opened = clock.now();
    // The server takes whole seconds, and reads 0 as its own default of half an hour or more.
    const timeoutSeconds = deadline === undefined ? undefined : Math.max(1, Math.ceil((deadline - opened) / 1000));
    const query = {
      watch: true,
      allowWatchBookmarks: true,
      labelSelector,
      fieldSelector,
      resourceVersion,
      timeoutSeconds,
    };
    let failure: unknown;
    try {
      for await (const event of events<T>(client, { ...target, method: 'GET', query, signal, timeoutMs })) {
        resourceVersion = event.object.metadata.resourceVersion;
        failures = 1;
        if (event.type !== 'BOOKMARK') yield event;
      }
      if (deadline !== undefined) return;
    } catch (error) {
      if (!isTransient(error) || signal?.aborted || clock.now() >= (deadline ?? Infinity)) throw error;
      failure = error;
    }
    if (clock.now() - opened >= HEALTHY_MS) failures = 1;
    await clock.sleep(backoffMs(failures, failure), signal);
  }
}

/** The events of one connection, which is closed however the loop ends. */
async function* events<T>(client: KubeClient, call: Call): AsyncIterable<Progress<T>> {
  const { signal } = call;
  signal?.throwIfAborted();
  const connection = new AbortController();
  const abort = (): void => connection.abort(signal?.reason);
  signal?.addEventListener('abort', abort, { once: true });
  try {
    const response = await client.send({ ...call, stream: true, signal: connection.signal });
    for await (const line of lines(response.chunks())) {
      signal?.throwIfAborted();
      const event = parseReply<Progress<T> | { type: 'ERROR'; object: Status }>(call, line);
      if (event.type === 'ERROR') throw errorOfStatus(requestOf(call), event.object);
      yield event;
    }
  } finally {
    signal?.removeEventListener('abort', abort);
    connection.abort();
  }
}

async function* lines(chunks: AsyncIterable<Uint8Array>): AsyncIterable<string> {
  const decoder = new TextDecoder();
  let partial = '';
  for await (const chunk of chunks) {
    const parts = decoder.decode(chunk, { stream: true }).split('\n');
    parts[0] = partial + parts[0];
    partial = parts.pop() ?? '';
    yield* parts.filter((line) => line !== '');
  }
  if (partial)
    throw new DavitError('unreachable', 'a watch was cut off in the middle of an event', { transient: true });
}
