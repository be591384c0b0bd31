import type { Connection } from '../../core/kube/transport.ts';
import { Http2Transport } from '../transports/http2.ts';

/** `ca` is PEM. */
export function connectWithToken({ server, token, ca }: { server: string; token: string; ca?: string }): Connection {
  const wire = new Http2Transport({ server: new URL(server), ca, headers: { authorization: `Bearer ${token}` } });
  return { server, namespace: 'default', transport: wire.send, close: (): void => wire.close() };
}
