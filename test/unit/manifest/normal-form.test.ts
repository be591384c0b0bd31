import { describe, expect, test } from 'vitest';
import { readManifest } from '../../../core/manifest/reader.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const API_VERSIONS = { Deployment: 'apps/v1', Job: 'batch/v1', CronJob: 'batch/v1', Widget: 'example.com/v1' };

const objectOf = (kind, { metadata = {}, ...rest }) => ({
  apiVersion: API_VERSIONS[kind] ?? 'v1',
  kind,
  metadata: { name: 'a', ...metadata },
  ...rest,
});

function read(object) {
  const text = JSON.stringify(object);
  const { objects, warnings } = readManifest([{ name: 'app.json', text }]);
  return { ...objects[0], warnings, ownText: objects[0].text === text };
}

describe('what Helm can apply keeps its text', () => {
  const blank = { creationTimestamp: null, labels: null, annotations: null };
  test.each([
    ['ConfigMap', { metadata: { ...blank, namespace: '' } }, {}],
    ['ConfigMap', { metadata: { labels: { a: null } } }, { metadata: { labels: { a: '' } } }],
    ['Service', { status: { loadBalancer: {} }, spec: { clusterIP: '10.0.0.1' } }, { spec: { clusterIP: '10.0.0.1' } }],
    ['Widget', { status: {} }, {}],
    ['Widget', { status: { size: 0 } }, { status: { size: 0 } }],
    ['Widget', { stringData: { a: 1 } }, { stringData: { a: 1 } }],
    [
      'CronJob',
      { spec: { jobTemplate: { spec: { template: { metadata: blank } } } } },
      { spec: { jobTemplate: { spec: { template: { metadata: {} } } } } },
    ],
    [
      'Secret',
      { data: { a: 'YQ\n==\n', b: 'Yg==', c: null }, stringData: { b: 'é', d: null } },
      { data: { a: 'YQ==', b: 'w6k=', c: '', d: '' } },
    ],
    ['Secret', { data: null, stringData: {} }, {}],
  ])('%s %j', (kind, given, applied) => {
    const { object, ownText } = read(objectOf(kind, given));
    expect(object).toEqual(objectOf(kind, applied));
    expect(ownText).toBe(true);
  });
});

describe('an export loses what the cluster wrote', () => {
  const pinned = { clusterIP: '10.0.0.1', ports: [{ port: 80, nodePort: 30080 }] };
  const token = [{ name: 'kube-api-access-x7k2p' }];
  test.each([
    [
      'Widget',
      { metadata: { generation: 2, ownerReferences: [{ uid: 'b' }], finalizers: ['orphan', 'a/b'] }, status: { a: 1 } },
      { metadata: { finalizers: ['a/b'] } },
    ],
    ['Deployment', { metadata: { annotations: { 'deployment.kubernetes.io/revision': '3' } } }, {}],
    ['Service', { spec: { ...pinned, clusterIPs: ['10.0.0.1'] } }, { spec: { ports: [{ port: 80 }] } }],
    ['Service', { spec: { clusterIP: 'None', clusterIPs: ['None'] } }, { spec: { clusterIP: 'None' } }],
    [
      'Service',
      { metadata: { annotations: { [LAST_APPLIED]: JSON.stringify({ spec: pinned }) } }, spec: pinned },
      { spec: pinned },
    ],
    [
      'Job',
      { spec: { selector: {}, template: { metadata: { labels: { 'controller-uid': 'u', app: 'a' } } } } },
      { spec: { template: { metadata: { labels: { app: 'a' } } } } },
    ],
    ['Job', { spec: { selector: {}, manualSelector: true } }, { spec: { selector: {}, manualSelector: true } }],
    [
      'PersistentVolumeClaim',
      { metadata: { annotations: { 'pv.kubernetes.io/bound-by-controller': 'yes' } }, spec: { volumeName: 'v' } },
      { spec: {} },
    ],
    ['PersistentVolumeClaim', { spec: { volumeName: 'v' } }, { spec: { volumeName: 'v' } }],
    [
      'Pod',
      { spec: { nodeName: 'n', volumes: token, containers: [{ volumeMounts: token }] } },
      { spec: { containers: [{}] } },
    ],
  ])('%s %j', (kind, given, applied) => {
    const { object, text } = read(objectOf(kind, { ...given, metadata: { ...given.metadata, uid: 'u' } }));
    expect(object).toEqual(objectOf(kind, applied));
    expect(JSON.parse(text)).toEqual(object);
  });

  test('dropping a node port that may have been chosen earns a warning', () => {
    const { warnings } = read(objectOf('Service', { metadata: { uid: 'u' }, spec: pinned }));
    expect(warnings).toEqual([expect.stringContaining('node ports')]);
  });
});

test.each(['Pod', 'Widget'])('the last of a repeated env name wins in a %s', (kind) => {
  const env = [
    { name: 'A', value: '1' },
    { name: 'B', value: '2' },
    { name: 'A', value: '3' },
  ];
  const { object, text, warnings } = read(objectOf(kind, { spec: { initContainers: [{ name: 'c', env }] } }));
  expect(object.spec.initContainers[0].env).toEqual(env.slice(1));
  expect(JSON.parse(text)).toEqual(object);
  expect(warnings).toEqual([`app.json:1: ${kind} a: container c sets env A more than once; the last one wins`]);
});

test.each(['helm.sh/depends-on/resource-groups', 'helm.sh/readiness-success'])('%s may be a list', (key) => {
  const { object, text } = read(objectOf('Pod', { metadata: { annotations: { [key]: ['a', 'b'] } } }));
  expect(object.metadata.annotations).toEqual({ [key]: '["a","b"]' });
  expect(JSON.parse(text)).toEqual(object);
});
