import type { KubeClient } from '../../core/kube/client.ts';
import type { RunSummary, Runs, Store, StoredRun } from '../../core/plugins.ts';
import type { ReleaseAddress } from '../../core/release/address.ts';
import { type BlobId, Blobs, type BlobVersion } from '../../core/release/blobs.ts';
import { RUN_ANNOTATION } from '../../core/release/secrets.ts';
import { parseRunId, type Run, type RunStatus } from '../../core/run/run.ts';

const STATUS_LABEL = 'davit.dev/status';

/** Keeps runs in Secrets beside their release, so that nothing but the cluster is needed. */
export const clusterStore: Store = {
  name: 'cluster',

  open(release: ReleaseAddress, kube: KubeClient): Runs {
    const blobs = new Blobs(kube, release);
    const blobOf = (id: string): BlobId => ({ role: 'run', suffix: parseRunId(id).suffix });
    return {
      async load(id: string): Promise<StoredRun | undefined> {
        const stored = await blobs.read<Run>(blobOf(id));
        return stored && { run: stored.value, version: stored.version };
      },

      save: (run: Run, version: unknown): Promise<BlobVersion> =>
        blobs.write(blobOf(run.id), run, {
          replacing: version as BlobVersion | undefined,
          labels: { [STATUS_LABEL]: run.status },
          annotations: { [RUN_ANNOTATION]: run.id },
        }),

      async list(): Promise<RunSummary[]> {
        return (await blobs.list('run')).flatMap(({ labels, annotations }) => {
          const id = annotations?.[RUN_ANNOTATION];
          return id ? [{ id, status: labels?.[STATUS_LABEL] as RunStatus }] : [];
        });
      },

      async remove(ids: string[]): Promise<void> {
        const suffixes = new Set<string | undefined>(ids.map((id) => parseRunId(id).suffix));
        await blobs.remove((await blobs.list('run')).filter(({ suffix }) => suffixes.has(suffix)));
      },
    };
  },
};
