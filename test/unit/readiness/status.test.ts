import { describe, expect, test } from 'vitest';
import { hasReadiness, judge, judgeHook } from '../../../core/readiness/status.ts';

const API_VERSIONS = {
  Pod: 'v1',
  PersistentVolumeClaim: 'v1',
  Job: 'batch/v1',
  CustomResourceDefinition: 'apiextensions.k8s.io/v1',
  Widget: 'example.com/v1',
};
const objectOf = (kind, spec, status, metadata = {}) => ({
  apiVersion: API_VERSIONS[kind] ?? 'apps/v1',
  kind,
  metadata: { name: 'a', generation: 2, ...metadata },
  spec,
  status,
});
const condition = (type, status, reason?, rest = {}) => ({ type, status, reason, ...rest });
const only = (...parts) => ({ conditions: [condition(...parts)] });
const summary = ({ state, skipped, reason }) => `${skipped ? `${state}, skipped` : state}: ${reason}`;

const three = { replicas: 3, progressDeadlineSeconds: 600 };
const counts = { observedGeneration: 2, replicas: 3, updatedReplicas: 3, readyReplicas: 3, availableReplicas: 3 };
const rolledOut = {
  ...counts,
  conditions: [condition('Available', 'True'), condition('Progressing', 'True', 'NewReplicaSetAvailable')],
};
const stuck = {
  ...counts,
  replicas: 4,
  ...only('Progressing', 'False', 'ProgressDeadlineExceeded', { lastUpdateTime: '2026-01-01T00:10:00Z' }),
};
const partition = (value) => ({ replicas: 3, updateStrategy: { rollingUpdate: { partition: value } } });
const onDelete = { updateStrategy: { type: 'OnDelete' } };
const daemons = {
  observedGeneration: 2,
  desiredNumberScheduled: 2,
  currentNumberScheduled: 2,
  updatedNumberScheduled: 2,
  numberAvailable: 2,
  numberReady: 2,
};
const crashing = {
  phase: 'Running',
  containerStatuses: [{ name: 'c', state: { waiting: { reason: 'CrashLoopBackOff' } } }],
};
const exited = {
  phase: 'Failed',
  containerStatuses: [{ name: 'c', state: { terminated: { exitCode: 3, message: 'log' } } }],
};
const started = { startTime: '2026-01-01T00:00:00Z' };

describe.each(
  Object.entries({
    Deployment: [
      [three, rolledOut, 'ready: 3 of 3 replicas are ready'],
      [three, {}, 'pending: its controller has not seen it yet'],
      [three, { ...rolledOut, observedGeneration: 1 }, 'pending: its status is of generation 1'],
      [three, { ...rolledOut, updatedReplicas: 2 }, 'pending: 2 of 3 replicas are updated'],
      [three, { ...rolledOut, availableReplicas: 1 }, 'pending: 1 of 3 replicas are available'],
      [three, { ...rolledOut, replicas: 4 }, 'pending: 1 old replica'],
      [three, { ...counts, ...only('Available', 'True') }, 'pending: the new ReplicaSet'],
      [{ replicas: 3 }, { ...counts, ...only('Available', 'True') }, 'ready: '],
      [{ replicas: 3 }, counts, 'pending: it is not available'],
      [
        {},
        { observedGeneration: 2, ...only('ReplicaFailure', 'True', 'Quota') },
        'pending: 0 of 1 replicas are created: Quota',
      ],
      [three, stuck, 'failed: the rollout has stopped: ProgressDeadlineExceeded'],
      [three, { ...stuck, observedGeneration: 1 }, 'pending: '],
      [{ paused: true }, stuck, 'ready, skipped: it is paused'],
      [{ replicas: 0 }, { observedGeneration: 2 }, 'ready, skipped: it is scaled to zero'],
      [{ replicas: 0 }, counts, 'pending: 3 old replicas'],
    ],
    StatefulSet: [
      [partition(0), counts, 'ready: '],
      [partition(0), undefined, 'pending: '],
      [partition(0), { ...counts, readyReplicas: 2 }, 'pending: 2 of 3 replicas are ready'],
      [partition(0), { ...counts, updatedReplicas: 1 }, 'pending: 1 of 3 replicas are updated'],
      [partition(2), { ...counts, updatedReplicas: 1 }, 'ready: '],
      [three, { ...counts, currentReplicas: 3, currentRevision: 'a', updateRevision: 'b' }, 'pending: '],
      [three, { ...counts, currentReplicas: 3, currentRevision: 'b', updateRevision: 'b' }, 'ready: '],
      [onDelete, { observedGeneration: 2 }, 'ready, skipped: its update strategy is OnDelete'],
      [{ replicas: 0 }, { observedGeneration: 2, currentRevision: 'a', updateRevision: 'b' }, 'ready, skipped: '],
    ],
    DaemonSet: [
      [{}, daemons, 'ready: 2 of 2 pods'],
      [{}, { desiredNumberScheduled: 0 }, 'pending: '],
      [{}, { observedGeneration: 2, desiredNumberScheduled: 0 }, 'ready, skipped: no node'],
      [{}, { ...daemons, updatedNumberScheduled: 0 }, 'pending: 0 of 2 pods are updated'],
      [onDelete, { ...daemons, updatedNumberScheduled: 0 }, 'ready, skipped: '],
    ],
    ReplicaSet: [
      [three, { ...counts, fullyLabeledReplicas: 3 }, 'ready: '],
      [three, { ...counts, fullyLabeledReplicas: 3, ...only('ReplicaFailure', 'True') }, 'pending: '],
    ],
    Pod: [
      [{}, { phase: 'Running', ...only('Ready', 'True') }, 'ready: '],
      [{}, { phase: 'Succeeded' }, 'ready: '],
      [{}, exited, 'ready, skipped: the pod has failed'],
      [{}, crashing, 'pending: container c is waiting: CrashLoopBackOff'],
      [{}, only('PodScheduled', 'False', 'Unschedulable'), 'pending: the pod is not scheduled: Unschedulable'],
    ],
    Job: [
      [{}, {}, 'pending: the Job has not started'],
      [{}, started, 'ready: the Job has started'],
      [{}, only('Failed', 'True', 'BackoffLimitExceeded'), 'failed: the Job has failed: BackoffLimitExceeded'],
      [{ suspend: true }, {}, 'ready, skipped: the Job is suspended'],
    ],
    PersistentVolumeClaim: [
      [{}, { phase: 'Bound' }, 'ready: '],
      [{}, { phase: 'Pending' }, 'pending: '],
    ],
    CustomResourceDefinition: [
      [{}, { conditions: null }, 'pending: '],
      [{}, only('Established', 'False', 'Installing'), 'pending: '],
      [{}, only('Established', 'True'), 'ready: '],
      [{}, only('NamesAccepted', 'False', 'KindConflict'), 'failed: its names were refused: KindConflict'],
    ],
    Widget: [
      [{ paused: true }, undefined, 'ready: '],
      [{}, { conditions: [null, 'Ready'], observedGeneration: 'abc' }, 'ready: '],
      [{}, only('Ready', 'True'), 'ready: '],
      [{}, only('Ready', 'True', '', { observedGeneration: 1 }), 'pending: '],
      [{}, only('Ready', 'Unknown', 'Starting', { message: 'soon' }), 'pending: it is not ready: Starting: soon'],
      [{}, only('Reconciling', 'True'), 'pending: '],
      [{}, only('Stalled', 'True'), 'failed: '],
      [{}, { ...only('Stalled', 'True'), observedGeneration: 1 }, 'pending: '],
    ],
  }),
)('%s', (kind, rows) => {
  test.each(rows.map(([spec, status, expected]) => [expected, spec, status]))('%# %s', (expected, spec, status) => {
    const verdict = summary(judge(objectOf(kind, spec, status), { waitForJobs: false }));
    expect(verdict.slice(0, expected.length)).toBe(expected);
  });
});

test('an object that is being deleted is not ready', () => {
  const object = objectOf('Deployment', three, rolledOut, { deletionTimestamp: '2026-01-01T00:00:00Z' });
  expect(judge(object, { waitForJobs: false }).state).toBe('pending');
});

test.each([
  ['2026-01-01T00:00:00Z', 'failed'],
  ['2026-01-01T00:11:00Z', 'pending'],
])('a missed deadline with a template from %s is %s', (time, state) => {
  const managedFields = [
    { time, fieldsV1: { 'f:spec': { 'f:template': {} } } },
    { time: '2026-01-01T00:12:00Z', fieldsV1: { 'f:status': {} } },
  ];
  expect(judge(objectOf('Deployment', three, stuck, { managedFields }), { waitForJobs: false }).state).toBe(state);
});

test.each([
  [{}, started, 'pending'],
  [{}, only('Complete', 'True'), 'ready'],
  [{}, only('Failed', 'True'), 'failed'],
  [{ suspend: true }, {}, 'ready'],
])('waiting for a Job with %j and %j gives %s', (spec, status, state) => {
  expect(judge(objectOf('Job', spec, status), { waitForJobs: true }).state).toBe(state);
});

test.each([
  ['Job', {}, { ...started, failed: 1 }, 'pending: 0 of 1 pods have succeeded, 1 failed'],
  ['Job', { suspend: true }, {}, 'pending: the Job is suspended'],
  ['Job', {}, only('Complete', 'True'), 'ready: the Job has completed'],
  ['Pod', {}, { phase: 'Running', ...only('Ready', 'True') }, 'pending: the pod is still running'],
  ['Pod', {}, { phase: 'Succeeded' }, 'ready: the pod has completed'],
  ['Pod', {}, exited, 'failed: the pod has failed: container c exited with code 3'],
  ['Deployment', three, {}, 'ready: it exists'],
])('hook %s %j %j', (kind, spec, status, expected) => {
  expect(summary(judgeHook(objectOf(kind, spec, status)))).toBe(expected);
});

test.each([
  ['v1', 'Service', false],
  ['v1', 'ConfigMap', false],
  ['networking.k8s.io/v1', 'Ingress', false],
  ['apps/v1', 'Deployment', true],
  ['policy/v1', 'PodDisruptionBudget', true],
  ['serving.knative.dev/v1', 'Service', true],
])('hasReadiness of %s %s is %s', (apiVersion, kind, expected) => {
  expect(hasReadiness({ apiVersion, kind })).toBe(expected);
});
