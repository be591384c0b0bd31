import type { RunSummary, Runs, Store, StoredRun } from '../../core/plugins.ts';
import type { ReleaseAddress } from '../../core/release/address.ts';
import { staleWrite } from '../../core/release/secrets.ts';
import type { Run } from '../../core/run/run.ts';

interface Entry extends RunSummary {
  release: string;
  json: string;
  version: number;
}

/** Keeps runs in this process. They end with it, and the next deploy takes over when their lock has expired. */
export class MemoryStore implements Store {
  readonly name = 'memory';
  readonly #entries = new Map<string, Entry>();

  open({ cluster, namespace, name }: ReleaseAddress): Runs {
    const release = `${cluster}/${namespace}/${name}`;
    const entries = this.#entries;
    return {
      async load(id: string): Promise<StoredRun | undefined> {
        const entry = entries.get(id);
        return entry && { run: JSON.parse(entry.json), version: entry.version };
      },

      async save(run: Run, version: unknown): Promise<number> {
        const current = entries.get(run.id)?.version;
        if (current !== version) throw staleWrite(`run ${run.id}`);
        const next = (current ?? 0) + 1;
        entries.set(run.id, { id: run.id, status: run.status, release, json: JSON.stringify(run), version: next });
        return next;
      },

      async list(): Promise<RunSummary[]> {
        return [...entries.values()]
          .filter((entry) => entry.release === release)
          .map(({ id, status }) => ({ id, status }))
          .sort((a, b) => (a.id < b.id ? -1 : 1));
      },

      async remove(ids: string[]): Promise<void> {
        for (const id of ids) entries.delete(id);
      },
    };
  }
}
