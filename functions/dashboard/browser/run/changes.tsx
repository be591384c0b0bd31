import type { JSX } from 'preact';
import type { Change } from '../../../../core/run/view.ts';
import { Badge } from '../parts/badge.tsx';
import { ObjectName } from '../parts/table.tsx';

export function Changes({ changes, home }: { changes: Change[]; home: string }): JSX.Element {
  const isDelete = ({ action }: Change): number => Number(action === 'delete');
  return (
    <ul class="card changes" aria-label="Changes">
      {changes
        .toSorted((a, b) => isDelete(b) - isDelete(a))
        .map((change, index) => (
          <li key={index}>
            <Badge state={change.action} /> <ObjectName object={change} home={home} />
          </li>
        ))}
    </ul>
  );
}
