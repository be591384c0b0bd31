export interface Verdict {
  /** `failed` is final and ends a wait at once. */
  state: 'ready' | 'pending' | 'failed';
  reason: string;
  /** Marks a `ready` that was deliberately not waited for. The reason says why. */
  skipped?: boolean;
}

export function ready(reason: string): Verdict {
  return { state: 'ready', reason };
}

export function skipped(reason: string): Verdict {
  return { state: 'ready', reason, skipped: true };
}

export function pending(reason: string): Verdict {
  return { state: 'pending', reason };
}

export function failed(reason: string): Verdict {
  return { state: 'failed', reason };
}
