import type { KubeRequest, KubeResponse, Middleware, Transport } from './transport.ts';

// `299 - "text"`. Several Warning headers arrive joined by commas.
const WARNING = /\b299 \S+ "((?:[^"\\]|\\.)*)"/g;

/**
 * Passes on each of the server's warnings the first time that it is seen, or every time, or never. Suppressed warnings
 * are hidden from the wrappers around this one too.
 */
export function reportingWarnings(
  onWarning: (text: string) => void,
  mode: 'deduplicate' | 'repeat' | 'suppress' = 'deduplicate',
): Middleware {
  const seen = new Set<string>();
  return (next: Transport): Transport =>
    async (request: KubeRequest): Promise<KubeResponse> => {
      const response = await next(request);
      if (mode === 'suppress') {
        return {
          ...response,
          header: (name) => (name.toLowerCase() === 'warning' ? undefined : response.header(name)),
        };
      }
      for (const [, quoted = ''] of response.header('warning')?.matchAll(WARNING) ?? []) {
        const text = quoted.replace(/\\(.)/g, '$1');
        if (seen.has(text)) continue;
        if (mode === 'deduplicate') seen.add(text);
        onWarning(text);
      }
      return response;
    };
}
