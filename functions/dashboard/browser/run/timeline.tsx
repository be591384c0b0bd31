import type { JSX } from 'preact';
import { formatElapsed } from '../../../../core/clock.ts';
import type { RunNode } from '../../../../core/run/picture.ts';
import { toneOf } from '../parts/badge.tsx';

export function Timeline({ nodes, start, end }: { nodes: RunNode[]; start: number; end: number }): JSX.Element {
  const rows = nodes.flatMap((node) =>
    node.spans.flatMap(({ name, state, startedAt: from, endedAt }) =>
      from === null ? [] : [{ owner: node.name, name, state, from, to: endedAt ?? end }],
    ),
  );
  const whole = Math.max(end, ...rows.map(({ to }) => to)) - start || 1;
  const share = (milliseconds: number): string => `${(100 * Math.max(0, milliseconds)) / whole}%`;
  return (
    <ol class="card timeline" aria-label="Timeline">
      {rows.map(({ owner, name, state, from, to }, index) => (
        <li key={index}>
          <span class="label">
            <strong>{owner}</strong> <span class="muted">{name}</span>
          </span>
          <span class="track" title={`${state}, from ${formatElapsed(from - start)}`}>
            <span class={toneOf(state)} style={{ left: share(from - start), width: share(to - from) }} />
          </span>
          <span class="took">{formatElapsed(to - from)}</span>
        </li>
      ))}
    </ol>
  );
}
