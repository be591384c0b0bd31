import { KubeClient } from '../../../core/kube/client.ts';
import { bufferedResponse, type KubeRequest, type KubeResponse } from '../../../core/kube/transport.ts';

export function reply(status: number, body: unknown = {}, headers: Record<string, string> = {}): KubeResponse {
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  return bufferedResponse(status, (name) => headers[name], new TextEncoder().encode(text));
}

/** A client whose transport gives these outcomes in turn, and then the last for ever. Its clock never waits. */
export function scripted(...outcomes: (KubeResponse | Error)[]) {
  const requests: KubeRequest[] = [];
  const pauses: number[] = [];
  const clock = {
    now: () => pauses.reduce((sum, pause) => sum + pause, 0),
    sleep: async (milliseconds: number) => void pauses.push(milliseconds),
  };
  const transport = async (request: KubeRequest) => {
    const outcome = outcomes[Math.min(requests.push(request), outcomes.length) - 1];
    if (!outcome || outcome instanceof Error) throw outcome;
    return outcome;
  };
  return { client: new KubeClient(transport, clock), clock, requests, pauses };
}
