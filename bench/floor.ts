import { once } from 'node:events';
import { connect } from 'node:http2';
import { text } from 'node:stream/consumers';
import type { Loose } from '../test/sandbox/api.ts';
import { collectionOf } from './workload.ts';

const IN_FLIGHT = 32;

/** The least that any tool could do: one server-side apply for each object, on one new HTTP/2 connection. */
export async function applyBare(
  { server, ca, token }: { server: string; ca: string; token: string },
  namespace: string,
  objects: Loose[],
): Promise<void> {
  const session = connect(server, { ca });
  await once(session, 'connect');
  const queue = objects.values();
  const drain = async (): Promise<void> => {
    for (const object of queue) {
      const path = `${collectionOf(object, namespace)}/${object.metadata.name}`;
      const stream = session.request({
        ':method': 'PATCH',
        ':path': `${path}?fieldManager=floor`,
        authorization: `Bearer ${token}`,
        'content-type': 'application/apply-patch+yaml',
      });
      stream.end(JSON.stringify(object));
      let status: number | undefined;
      stream.on('response', (headers) => {
        status = headers[':status'];
      });
      const reply = await text(stream);
      if (!status || status >= 300) throw new Error(`${path}: ${reply || 'no reply'}`);
    }
  };
  await Promise.all(Array.from({ length: IN_FLIGHT }, drain)).finally(() => session.close());
}
