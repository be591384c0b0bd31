import { onTestFinished } from 'vitest';
import { type Decide, type FaultProxy, startProxy } from '../sandbox/proxy.ts';
import { type Relay, startRelay } from '../sandbox/relay.ts';
import { sandbox } from './cluster.ts';

/** A proxy before the API server that closes when the calling test ends. */
export async function faultProxy(decide?: Decide): Promise<FaultProxy> {
  const proxy = await startProxy(sandbox, decide);
  onTestFinished(proxy.close);
  return proxy;
}

/** A relay with that round-trip time that closes when the calling test ends. */
export async function distantCluster(roundTripMs: number): Promise<Relay> {
  const relay = await startRelay(sandbox, roundTripMs);
  onTestFinished(relay.close);
  return relay;
}
