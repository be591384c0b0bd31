import { expect, test } from 'vitest';
import { hasLegacyRule, judgeLegacy } from '../../../plugins/waiters/legacy-rules.ts';

const objectOf = (kind, spec, status = {}, metadata = {}) => ({
  apiVersion: /Set$|Deployment/.test(kind) ? 'apps/v1' : kind === 'Job' ? 'batch/v1' : 'v1',
  kind,
  metadata: { uid: kind, generation: 2, ...metadata },
  spec,
  status: { observedGeneration: 2, ...status },
});
const stateOf = (object, dependents = [], waitForJobs = true) => {
  const { state, skipped } = judgeLegacy(object, { waitForJobs, dependents });
  return skipped ? 'skipped' : state;
};
const template = (image, labels = {}) => ({ metadata: { labels }, spec: { image } });
const set = (readyReplicas, image = 'new', uid = 'Deployment', status = {}) =>
  objectOf(
    'ReplicaSet',
    { template: template(image, { 'pod-template-hash': 'x' }) },
    { readyReplicas, ...status },
    { ownerReferences: [{ uid }] },
  );
const rolling = (maxUnavailable, maxSurge: unknown = 1) => ({
  strategy: { rollingUpdate: { maxUnavailable, maxSurge } },
});
const is = (type) => ({ conditions: [{ type, status: 'True' }] });

test.for([
  ['Recreate needs all', {}, [set(4)], 'pending'],
  ['all are ready', {}, [set(5)], 'ready'],
  ['a percentage rounds down', rolling('39%'), [set(3)], 'pending'],
  ['within maxUnavailable', rolling('40%'), [set(3)], 'ready'],
  ['none need be ready', rolling(5), [set(0)], 'ready'],
  ['no surge and no room', rolling('1%', 0), [set(4)], 'ready'],
  ['only the old template is ready', {}, [set(5, 'old'), set(0)], 'pending'],
  ["another's ReplicaSet", {}, [set(5, 'new', 'other')], 'pending'],
  ['an unobserved ReplicaSet', {}, [set(5, 'new', 'Deployment', { observedGeneration: 1 })], 'pending'],
  ['paused', { paused: true }, [], 'skipped'],
  ['zero replicas', { replicas: 0 }, [], 'skipped'],
])('Deployment: %s', ([, spec, sets, state]) => {
  expect(stateOf(objectOf('Deployment', { replicas: 5, template: template('new'), ...spec }), sets)).toBe(state);
});

const onDelete = { updateStrategy: { type: 'OnDelete' } };
const update = (rollingUpdate) => ({ replicas: 3, updateStrategy: { rollingUpdate } });
const rolled = { updatedReplicas: 3, readyReplicas: 3, currentRevision: 'b', updateRevision: 'b' };
const daemons = { desiredNumberScheduled: 3, updatedNumberScheduled: 3, numberReady: 2 };
const balancer = { type: 'LoadBalancer', clusterIP: '10.0.0.1' };

test.for([
  ['StatefulSet', { replicas: 3 }, rolled, 'ready'],
  ['StatefulSet', { replicas: 3 }, { ...rolled, observedGeneration: 1 }, 'pending'],
  ['StatefulSet', { replicas: 3 }, { ...rolled, readyReplicas: 4 }, 'pending'],
  ['StatefulSet', update({ partition: 0 }), { ...rolled, currentRevision: 'a' }, 'pending'],
  ['StatefulSet', update({ partition: 2 }), { ...rolled, currentRevision: 'a', updatedReplicas: 1 }, 'ready'],
  ['StatefulSet', update({ partition: 1 }), { ...rolled, updatedReplicas: 1 }, 'pending'],
  ['StatefulSet', onDelete, {}, 'skipped'],
  ['DaemonSet', update({ maxUnavailable: '1%' }), daemons, 'ready'],
  ['DaemonSet', update({ maxUnavailable: 0 }), daemons, 'pending'],
  ['DaemonSet', update({ maxUnavailable: 1 }), { ...daemons, updatedNumberScheduled: 2 }, 'pending'],
  ['DaemonSet', onDelete, daemons, 'skipped'],
  ['Pod', {}, { phase: 'Running', ...is('Ready') }, 'ready'],
  ['Pod', {}, { phase: 'Running' }, 'pending'],
  ['Pod', {}, { phase: 'Succeeded' }, 'ready'],
  ['Pod', {}, { phase: 'Failed' }, 'failed'],
  ['Job', { completions: 2 }, { succeeded: 1 }, 'pending'],
  ['Job', { completions: 2 }, { succeeded: 2 }, 'ready'],
  ['Job', { completions: 1, backoffLimit: 1 }, { failed: 1 }, 'pending'],
  ['Job', { completions: 1, backoffLimit: 1 }, { failed: 2 }, 'failed'],
  ['Job', { completions: 1 }, is('Failed'), 'failed'],
  ['Job', { completions: 1, suspend: true }, {}, 'skipped'],
  ['Job', {}, {}, 'skipped'],
  ['PersistentVolumeClaim', {}, { phase: 'Pending' }, 'pending'],
  ['PersistentVolumeClaim', {}, { phase: 'Bound' }, 'ready'],
  ['Service', { type: 'ExternalName' }, {}, 'ready'],
  ['Service', { clusterIP: 'None' }, {}, 'ready'],
  ['Service', balancer, {}, 'pending'],
  ['Service', { ...balancer, externalIPs: ['192.0.2.1'] }, {}, 'ready'],
  ['Service', balancer, { loadBalancer: { ingress: [{}] } }, 'ready'],
])('%s with %j and %j is %s', ([kind, spec, status, state]) => {
  expect(stateOf(objectOf(kind, spec, status))).toBe(state);
});

test.for([
  ['a', { phase: 'Running' }, 'pending'],
  ['a', { phase: 'Running', ...is('Ready') }, 'ready'],
  ['a', { phase: 'Failed' }, 'ready'],
  ['b', { phase: 'Running' }, 'ready'],
])('a set that selects a, beside a pod of %s with %j, is %s', ([app, status, state]) => {
  const pods = [objectOf('Pod', {}, status, { labels: { app } })];
  expect(stateOf(objectOf('ReplicaSet', { selector: { matchLabels: { app: 'a' } } }), pods)).toBe(state);
  expect(stateOf(objectOf('ReplicationController', { selector: { app: 'a' } }), pods)).toBe(state);
});

test('Jobs count only when asked for, and custom kinds never', () => {
  expect(stateOf(objectOf('Job', {}, is('Failed')), [], false)).toBe('ready');
  expect(hasLegacyRule({ apiVersion: 'example.com/v1', kind: 'Deployment' })).toBe(false);
});
