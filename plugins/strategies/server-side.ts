import { DavitError } from '../../core/errors.ts';
import { isMap, sameJson, valueAt } from '../../core/json.ts';
import { isConflict, type KubeError } from '../../core/kube/errors.ts';
import type { Unstructured } from '../../core/kube/object.ts';
import { groupKind, nameOf, statedRef } from '../../core/manifest/identity.ts';
import { FIELD_MANAGER } from '../../core/manifest/ownership.ts';
import { entriesOf, extract, fieldSetOf, isOurApply, stepsOf, union } from '../../core/observe/managed-fields.ts';
import { pinnedTo } from '../../core/observe/pinning.ts';
import type { Strategy, StrategyContext, Subject } from '../../core/plugins.ts';
import { rewriteManagers } from './managers.ts';

interface Conflict {
  field: string;
  manager: string;
}

export const serverSide: Strategy = {
  name: 'server-side',
  applyMethod: 'ssa',

  observe(object: Unstructured): unknown {
    const fields = entriesOf(object).find(isOurApply)?.fieldsV1;
    return fields ? extract(object, fields) : null;
  },

  async apply(subject: Subject, { options, warn }: StrategyContext): Promise<Unstructured> {
    const { resource, desired } = subject;
    const live = subject.live && (await claimStrays(subject, subject.live));
    const apply = (force: boolean): Promise<Unstructured> =>
      resource.apply(pinnedTo(live, desired), {
        fieldManager: FIELD_MANAGER,
        fieldValidation: options.fieldValidation,
        force,
      });
    try {
      return await apply(options.force === 'always');
    } catch (error) {
      const conflicts = isConflict(error) ? conflictsOf(error) : [];
      if (conflicts.length === 0) throw error;
      const listed = conflicts.map(({ field, manager }) => `${field} (managed by ${manager})`).join(', ');
      if (options.force !== 'kubectl' || !conflicts.every(({ manager }) => manager.startsWith('kubectl'))) {
        const remedy = 'Pass --force-conflicts to take them over, or remove them from the manifest.';
        throw new DavitError('conflict', `another manager has set other values: ${listed}. ${remedy}`, {
          cause: error,
        });
      }
      const reply = await apply(true);
      warn(`${nameOf(statedRef(desired))}: took back ${listed}`);
      return reply;
    }
  },
};

function conflictsOf({ causes }: KubeError): Conflict[] {
  return causes
    .filter(({ reason }) => reason === 'FieldManagerConflict')
    .map(({ field = '', message = '' }) => ({ field, manager: /"([^"]*)"/.exec(message)?.[1] ?? message }));
}

/** An apply removes only fields that its manager holds. Those that must go and that nobody holds are claimed first. */
async function claimStrays({ resource, desired }: Subject, live: Unstructured): Promise<Unstructured> {
  const entries = entriesOf(live);
  const ours = entries.find(isOurApply);
  const strays = [...defaultedRollingUpdate(desired, live), ...droppedStringData(desired, live)];
  const fieldsV1 = strays.map(fieldSetOf).reduce(union, ours?.fieldsV1 ?? {});
  if (strays.length === 0 || sameJson(fieldsV1, ours?.fieldsV1)) return live;
  const entry = {
    manager: FIELD_MANAGER,
    operation: 'Apply',
    apiVersion: live.apiVersion,
    fieldsType: 'FieldsV1',
    ...ours,
    fieldsV1,
  };
  return rewriteManagers(resource, live, [...entries.filter((other) => other !== ours), entry]);
}

/** The server filled these in, and refuses them beside any other type of strategy. */
function defaultedRollingUpdate(desired: Unstructured, live: Unstructured): string[][] {
  return ['strategy', 'updateStrategy'].flatMap((field) => {
    const wanted = valueAt(desired, 'spec', field);
    const rolling = valueAt(live, 'spec', field, 'rollingUpdate');
    const isLeaving = isMap(wanted) && ['Recreate', 'OnDelete'].includes(`${wanted.type}`) && !wanted.rollingUpdate;
    if (!desired.apiVersion.startsWith('apps/') || !isLeaving || !isMap(rolling)) return [];
    const path = ['spec', field, 'rollingUpdate'];
    return [path, ...Object.keys(rolling).map((key) => [...path, key])];
  });
}

/** Helm applies `stringData` as written, so it holds those keys, and nobody holds the keys of `data` that they became. */
function droppedStringData(desired: Unstructured, live: Unstructured): string[][] {
  if (groupKind(desired) !== 'Secret') return [];
  return stepsOf(entriesOf(live).find(isOurApply)?.fieldsV1?.['f:stringData'] ?? {})
    .map((step) => ['data', step.slice(2)])
    .filter((path) => valueAt(desired, ...path) === undefined);
}
