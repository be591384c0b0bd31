import type { JSX } from 'preact';
import { type Release, releasePath } from '../api.ts';
import { Action } from '../parts/action.tsx';
import { Loaded } from '../parts/states.tsx';
import { useReading } from '../reading.ts';
import { Changes } from '../run/changes.tsx';
import { readDiff } from './diff.tsx';

export function Reconcile({ release }: { release: Release }): JSX.Element {
  const { name, namespace, cluster } = release;
  return (
    <Action
      label="Reconcile"
      question={`Reconcile ${name}?`}
      answer="Reconcile"
      path={`${releasePath(release)}/reconcile`}
    >
      <p>
        Objects of this release in namespace {namespace} of cluster {cluster} that were changed or deleted by hand are
        put back as its deployed revision has them. It makes no revision and runs no hook.
      </p>
    </Action>
  );
}

export function RollBack({ release, to }: { release: Release; to: number }): JSX.Element {
  const { name, namespace, cluster } = release;
  return (
    <Action
      label="Roll back"
      question={`Roll ${name} back to revision ${to}?`}
      answer={`Roll back to ${to}`}
      path={`${releasePath(release)}/rollback`}
      body={{ to, options: { wait: true, allowDataLoss: false } }}
    >
      <p>
        This makes a new revision in namespace {namespace} of cluster {cluster}, and waits until it is ready. Claims,
        volumes, Namespaces and CRDs are never deleted from here.
      </p>
      <Differences release={release} to={to} />
    </Action>
  );
}

function Differences({ release, to }: { release: Release; to: number }): JSX.Element {
  const reading = useReading('once', () => readDiff(release, release.revision, to));
  return (
    <Loaded reading={reading}>
      {({ changes }) =>
        changes.length > 0 ? (
          <>
            <h3>From revision {release.revision}, these differ:</h3>
            <Changes
              changes={changes.map((change) => (change.losesData ? { ...change, action: 'keep' } : change))}
              home={release.namespace}
            />
          </>
        ) : (
          <p>Its manifest is the same as that of revision {release.revision}.</p>
        )
      }
    </Loaded>
  );
}
