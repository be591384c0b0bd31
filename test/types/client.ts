// Compiled by test/unit/kube/types.test.ts, and never run.
import {
  type api,
  defineKind,
  type KubeClient,
  type KubeObject,
  kinds,
  type ResourceType,
  type Unstructured,
} from 'davit/kube';
import { expectTypeOf } from 'vitest';

declare const client: KubeClient;
declare const discovered: ResourceType;
const fieldManager = 'test';
const metadata = { name: 'a' };
const deployments = client.resource(kinds.Deployment, 'shop');
const maps = client.resource(kinds.ConfigMap, 'shop');
const pods = client.resource(kinds.Pod, 'shop');

// Objects have the type of their kind.
expectTypeOf(await deployments.get('a')).toEqualTypeOf<api.appsV1.Deployment>();
expectTypeOf((await pods.list()).items).toEqualTypeOf<api.coreV1.Pod[]>();
expectTypeOf((await pods.listTable()).rows[0]?.object).toEqualTypeOf<api.coreV1.Pod | undefined>();
for await (const { object } of maps.watch()) expectTypeOf(object).toEqualTypeOf<api.coreV1.ConfigMap>();
expectTypeOf(await client.resource(discovered, 'shop').get('a')).toEqualTypeOf<Unstructured>();
expectTypeOf(await deployments.metadata().get('a')).toEqualTypeOf<KubeObject>();
// @ts-expect-error: another kind
maps.create({ apiVersion: 'v1', kind: 'Secret', metadata });
// @ts-expect-error: not a string
maps.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { n: 1 } });

// Fields are named and typed as on the wire.
expectTypeOf<api.networkingV1.NetworkPolicyIngressRule>().toHaveProperty('from');
expectTypeOf<api.coreV1.LimitRangeItem>().toHaveProperty('default');
expectTypeOf<api.coreV1.ServicePort['targetPort']>().toEqualTypeOf<number | string | undefined>();
expectTypeOf<api.coreV1.PodStatus['startTime']>().toEqualTypeOf<string | null | undefined>();

// An apply may leave out what a create needs.
const head = { apiVersion: 'apps/v1', kind: 'Deployment', metadata } as const;
deployments.apply({ ...head, spec: { replicas: 1 } }, { fieldManager });
// @ts-expect-error: no selector or template
deployments.create({ ...head, spec: { replicas: 1 } });
// @ts-expect-error: a misspelt field
deployments.apply({ ...head, spec: { replica: 1 } }, { fieldManager });
// @ts-expect-error: no field manager
deployments.apply(head, {});
// @ts-expect-error: no selector
deployments.deleteCollection({});

// Scope.
client.resource(kinds.Namespace);
client.resource(kinds.Pod);
// @ts-expect-error: cluster-scoped
client.resource(kinds.Namespace, 'shop');

// Calls that a kind lacks.
expectTypeOf(deployments.updateStatus).returns.resolves.toEqualTypeOf<api.appsV1.Deployment>();
expectTypeOf(client.resource(discovered)).toHaveProperty('applyStatus');
expectTypeOf(maps).not.toHaveProperty('updateStatus');
expectTypeOf(maps).not.toHaveProperty('applyStatus');
expectTypeOf(client.resource(kinds.TokenReview)).not.toHaveProperty('updateStatus');
expectTypeOf(pods).toHaveProperty('streamLogs');
expectTypeOf(maps).not.toHaveProperty('logs');
expectTypeOf<keyof ReturnType<typeof maps.metadata>>().toEqualTypeOf<
  'client' | 'type' | 'get' | 'find' | 'list' | 'listAll' | 'watch' | 'patch' | 'delete'
>();
// @ts-expect-error: metadata alone would erase the data
maps.update(await maps.metadata().get('a'));

// Subresources.
expectTypeOf(await deployments.subresource('scale').get('a')).toEqualTypeOf<api.autoscalingV1.Scale>();
expectTypeOf(await deployments.subresource('status').get('a')).toEqualTypeOf<api.appsV1.Deployment>();
expectTypeOf(await pods.subresource<api.coreV1.Pod>('resize').get('a')).toEqualTypeOf<api.coreV1.Pod>();
// @ts-expect-error: the body is an Eviction
pods.subresource('eviction').create('a', await pods.get('a'));

// Custom resources.
interface Widget extends KubeObject {
  spec: { size: number };
  status?: { ready: boolean };
}
interface Gadget extends KubeObject {
  kind: 'Gadget';
}
const apiVersion = 'example.com/v1';
const Widget = defineKind<Widget>({ apiVersion, kind: 'Widget', plural: 'widgets', namespaced: true });
const Gadget = defineKind<Gadget>({ apiVersion, kind: 'Gadget', plural: 'gadgets', namespaced: false });
expectTypeOf(client.resource(Widget, 'shop').applyStatus).returns.resolves.toEqualTypeOf<Widget>();
expectTypeOf(client.resource(Widget, 'shop')).not.toHaveProperty('logs');
expectTypeOf(client.resource(Gadget)).not.toHaveProperty('updateStatus');
// @ts-expect-error: cluster-scoped
client.resource(Gadget, 'shop');
// @ts-expect-error: not the interface's kind
defineKind<Gadget>({ apiVersion, kind: 'Widget', plural: 'gadgets', namespaced: false });
