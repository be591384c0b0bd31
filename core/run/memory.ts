import type { Unstructured } from '../kube/object.ts';
import { Redactor } from '../manifest/masking.ts';
import { Loads } from '../promises.ts';
import type { Content } from '../release/content.ts';
import type { Imprint } from '../release/ledger.ts';

/** What a process keeps about a run to spare itself requests. All of it can be read again, or done without. */
export class Memory {
  input: Content | undefined;
  loads = new Loads();
  /** Objects that a survey has read and an operation has yet to write, by key. */
  readonly live = new Map<string, Unstructured>();
  /** Stands in for a ledger's, while the release has none. */
  imprints: Record<string, Imprint> = {};
  hasUnsavedImprints = false;
  /** Knows the values of every Secret that this process has handled for the run. */
  readonly redactor = new Redactor([]);

  /** Forgets what was read from the release's history. */
  clear(): void {
    this.loads = new Loads();
    this.live.clear();
    this.imprints = {};
    this.hasUnsavedImprints = false;
  }

  admit(content: Content): Content {
    this.redactor.add([...content.objects, ...content.hooks].map((document) => document.object));
    return content;
  }
}
