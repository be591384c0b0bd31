import type { KubeResponse } from '../../core/kube/transport.ts';

/** The reply as the API server would give it so much later. */
export function datedAhead(response: KubeResponse, aheadMs: number): KubeResponse {
  const date = new Date(Date.parse(response.header('date') ?? '') + aheadMs).toUTCString();
  return { ...response, header: (name) => (name.toLowerCase() === 'date' ? date : response.header(name)) };
}
