import { keyOf } from '../../manifest/identity.ts';
import { surveyTargets } from '../../plan/findings.ts';
import type { Action, Operation, OperationOf } from '../../plan/plan.ts';
import { checkHistory } from '../guard.ts';
import { applyObject, validateFields } from './apply.ts';
import { awaitObjects } from './await.ts';
import type { OperationContext } from './context.ts';
import { deleteObject } from './delete.ts';
import { deleteHook, runHook } from './hook.ts';
import { noteRollback, setDriftRule } from './policy.ts';
import { noteRemains } from './remains.ts';
import {
  closeRevision,
  dropRevision,
  failRevision,
  forget,
  markRevision,
  noteHooks,
  openRevision,
} from './revisions.ts';

type Performers = {
  [Type in Action['type']]: (operation: OperationOf<Type>, context: OperationContext) => Promise<void>;
};

const PERFORMERS: Performers = {
  join: async () => {},
  'start-group': async ({ group = '' }, { workspace }) => workspace.emit({ type: 'group', group }),
  'check-history': (_, { workspace }) => checkHistory(workspace),
  'open-revision': openRevision,
  'close-revision': closeRevision,
  'fail-revision': failRevision,
  'mark-revision': markRevision,
  'drop-revision': dropRevision,
  forget,
  'set-drift-rule': setDriftRule,
  'pause-following': noteRollback,
  'note-remains': noteRemains,
  'note-hooks': noteHooks,
  survey: surveyAgain,
  validate: validateFields,
  apply: applyObject,
  delete: deleteObject,
  await: awaitObjects,
  hook: runHook,
  'delete-hook': deleteHook,
};

export function perform(operation: Operation, context: OperationContext): Promise<void> {
  return PERFORMERS[operation.type](operation as never, context);
}

/** A long operation paces its own requests, and takes none of the places that short ones queue for. */
export function isLong({ type }: Operation): boolean {
  return ['await', 'hook', 'survey', 'note-remains'].includes(type);
}

async function surveyAgain(_: OperationOf<'survey'>, { workspace, plan }: OperationContext): Promise<void> {
  const { stage, memory } = workspace;
  const objects = plan.targets.filter((target) => target.role === 'objects' && workspace.findingOf(target) !== 'left');
  if (stage.surveyedAt !== undefined) {
    stage.surveyedAt = undefined;
    for (const key of objects.map(keyOf)) {
      delete stage.survey.findings[key];
      memory.live.delete(key);
    }
  }
  await surveyTargets(workspace, objects);
}
