import type { KubeClient } from '../../kube/client.ts';
import { nameOf } from '../../manifest/identity.ts';
import type { Plan, Target } from '../../plan/plan.ts';
import type { Runs } from '../../plugins.ts';
import type { Progress } from '../run.ts';
import type { Workspace } from '../workspace.ts';

/** What only the holder of the lock can do. */
export interface Powers {
  /** Saves the run. */
  checkpoint(): Promise<void>;
  /** Throws unless the lock is still this invocation's. */
  confirmLock(): Promise<void>;
  /** A client that sends each request once. */
  unretried: KubeClient;
  runs: Runs;
}

/** An operation may be cut short at any request, and is then called again from its start with the same progress. */
export interface OperationContext extends Powers {
  workspace: Workspace;
  plan: Plan;
  progress: Progress;
  /** Aborted when waiting should end. */
  signal: AbortSignal;
}

export function targetOf({ plan }: OperationContext, index: number): Target {
  return plan.targets[index] as Target;
}

export function reportWaiting(context: OperationContext, index: number, text: string): void {
  const { workspace, progress } = context;
  const reason = workspace.memory.redactor.redact(text);
  if (progress.waiting?.[index] === reason) return;
  progress.waiting ??= {};
  progress.waiting[index] = reason;
  workspace.emit({ type: 'waiting', object: nameOf(targetOf(context, index)), reason });
}
