import { readFileSync } from 'node:fs';
import { loadAll } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import type { Loose } from '../../sandbox/api.ts';
import { api } from '../../support/cluster.ts';
import { davit, ok } from '../../support/commands.ts';
import { CORPUS_RELEASES, corpusFile } from '../../support/corpus.ts';
import { historyOf } from '../../support/history.ts';
import { collectionOf, namespaceObject, pathOf, withMetadata } from '../../support/objects.ts';
import { remove } from '../../support/release.ts';
import { until } from '../../support/until.ts';

function read(file: string): Loose[] {
  return loadAll(readFileSync(file, 'utf8'), { json: true }).filter(Boolean);
}

const annotationOf = (object: Loose, key: string): string => object.metadata.annotations?.[`helm.sh/${key}`] ?? '';
const isHook = (object: Loose) => annotationOf(object, 'hook') !== '';
const isCrd = (object: Loose) => object.kind === 'CustomResourceDefinition';

/** Every CRD in the corpus is either kept or from a chart's `crds/`. No release there has a hook for rollback or delete. */
function outlivesRelease(object: Loose): boolean {
  if (!isHook(object)) return isCrd(object);
  return (
    /install/.test(annotationOf(object, 'hook')) && !/hook-succeeded/.test(annotationOf(object, 'hook-delete-policy'))
  );
}

/** An object without its identity, and without what the cluster allocates or counts. */
function contentOf({ metadata, status: _, ...content }: Loose): Loose {
  const added =
    /^(meta\.helm\.sh\/|deployment\.kubernetes\.io\/revision|deprecated\.daemonset\.|app\.kubernetes\.io\/managed-by)/;
  const own = (map = {}) => Object.fromEntries(Object.entries(map).filter(([key]) => !added.test(key)));
  const allocated = (key: string, value: unknown) =>
    /^(clusterIPs?|nodePort|healthCheckNodePort)$/.test(key) && value !== 'None' ? undefined : value;
  const rest = content.kind === 'Service' ? JSON.parse(JSON.stringify(content), allocated) : content;
  return { ...rest, labels: own(metadata.labels), annotations: own(metadata.annotations) };
}

/** The API server says what a first install would give. So a value left over shows as well as one that is missing. */
async function expectAsIfNew(object: Loose, live: Loose, manifest: Loose[], namespace: string): Promise<void> {
  const twin = await api.create(
    `${collectionOf(object, namespace)}?dryRun=All`,
    withMetadata(object, { name: 'twin' }),
  );
  const autoscaled = manifest.some(({ spec }) => spec?.scaleTargetRef?.name === object.metadata.name);
  if (autoscaled && object.kind === 'Deployment') twin.spec.replicas = live.spec.replicas;
  expect(contentOf(live), pathOf(object, namespace)).toEqual(contentOf(twin));
}

function expectRolledOut({ kind, metadata, spec, status }: Loose): void {
  if (!['Deployment', 'StatefulSet'].includes(kind)) return;
  expect(status, metadata.name).toMatchObject({
    observedGeneration: metadata.generation,
    readyReplicas: spec.replicas,
    updatedReplicas: spec.replicas,
  });
}

async function expectCluster(name: string, manifest: Loose[], everything: Loose[]): Promise<void> {
  const members = new Map(manifest.filter((object) => !isHook(object)).map((object) => [pathOf(object, name), object]));
  const leftovers = everything.filter(outlivesRelease).map((object) => pathOf(object, name));
  const paths = [...new Set(everything.map((object) => pathOf(object, name)))];
  const found = new Map(await Promise.all(paths.map(async (path) => [path, await api.find(path)] as const)));
  // Only an uninstall waits for what it deletes to be gone.
  const present = paths.filter(
    (path) => found.get(path) && !(members.size && found.get(path).metadata.deletionTimestamp),
  );
  expect(present.sort()).toEqual([...new Set([...members.keys(), ...leftovers])].sort());

  await Promise.all(
    [...members].map(async ([path, object]) => {
      const live = found.get(path);
      if (isCrd(object)) return expect(live.spec.versions.length, path).toBe(object.spec.versions.length);
      expect(live.metadata, path).toMatchObject({
        labels: { 'app.kubernetes.io/managed-by': 'Helm' },
        annotations: { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': name },
      });
      expectRolledOut(live);
      await expectAsIfNew(object, live, manifest, name);
    }),
  );
}

/** The names are fixed, so an earlier run on the same sandbox may have left any of these. */
async function clear(name: string, everything: Loose[]): Promise<string[]> {
  const paths = new Set([namespaceObject(name), ...everything].map((object) => pathOf(object, name)));
  const outer = [...paths].filter((path) => !path.includes(`/namespaces/${name}/`));
  await Promise.all(outer.map(remove));
  return outer;
}

describe.concurrent('the corpus', () => {
  test.for(CORPUS_RELEASES)(
    '%s installs, upgrades, rolls back and uninstalls',
    async (name, { skip, onTestFinished }) => {
      const [first, second] = [corpusFile({ skip }, name, 'v1'), corpusFile({ skip }, name, 'v2')];
      const [v1, v2] = [read(first), read(second)];
      const everything = [...v1, ...v2];
      for (const path of await clear(name, everything)) await until(async () => !(await api.find(path)));
      onTestFinished(async () => void (await clear(name, everything)));
      const flags = ['-n', name, '--wait', '--timeout', '90s'];

      await ok(davit('deploy', name, first, ...flags));
      await expectCluster(name, v1, everything);
      expect(await historyOf(name, name)).toEqual(['1 deployed']);

      await ok(davit('deploy', name, second, ...flags));
      await expectCluster(name, v2, everything);
      expect(await historyOf(name, name)).toEqual(['1 superseded', '2 deployed']);

      await ok(davit('rollback', name, ...flags));
      await expectCluster(name, v1, everything);
      expect(await historyOf(name, name)).toEqual(['1 superseded', '2 superseded', '3 deployed']);

      await ok(davit('uninstall', name, ...flags));
      await expectCluster(name, [], everything);
      expect(await historyOf(name, name)).toEqual([]);
    },
  );
});
