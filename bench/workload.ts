import type { Loose } from '../test/sandbox/api.ts';

export const VERSION_LABEL = 'app.kubernetes.io/version';

/** In the order in which they run on one release. Each gives the version that an app then has. */
export const WORKS: { name: string; versionOf(app: number): number }[] = [
  { name: 'install', versionOf: () => 1 },
  { name: 'all changed', versionOf: () => 2 },
  { name: 'one app changed', versionOf: (app) => (app === 0 ? 3 : 2) },
];

export function collectionOf({ apiVersion, kind }: Loose, namespace: string): string {
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/${namespace}/${kind.toLowerCase()}s`;
}

/** An app's five objects. Each differs from one version to the next. */
export function appObjects(app: number, version: number): Loose[] {
  const name = `app-${app}`;
  const object = (apiVersion: string, kind: string, rest: object = {}): Loose => ({
    apiVersion,
    kind,
    metadata: { name, labels: { app: name, [VERSION_LABEL]: `v${version}` } },
    ...rest,
  });
  const settings = Array.from({ length: 40 }, (_, line) => `setting.${line} = value ${line} of ${name} v${version}\n`);
  return [
    object('v1', 'ServiceAccount'),
    object('v1', 'Secret', { data: { password: btoa(`${name}-password-${version}`) } }),
    object('v1', 'ConfigMap', { data: { 'app.properties': settings.join('') } }),
    object('v1', 'Service', { spec: { clusterIP: 'None', selector: { app: name }, ports: [{ port: 8080 }] } }),
    object('apps/v1', 'Deployment', {
      spec: {
        replicas: 0,
        selector: { matchLabels: { app: name } },
        template: {
          metadata: { labels: { app: name } },
          spec: {
            serviceAccountName: name,
            containers: [{ name: 'app', image: `app:${version}`, envFrom: [{ secretRef: { name } }] }],
          },
        },
      },
    }),
  ];
}
