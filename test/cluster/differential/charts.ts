import { widgetCrd } from '../../support/objects.ts';

const chartYaml = (name: string, more = ''): string =>
  `apiVersion: v2\nname: ${name}\nversion: 1.0.0\nappVersion: "2.0"\n${more}`;

const VALUES = `
settings: { a: one, b: two }
image: app:1
outcome: ready
env: { A: "1", B: "2" }
port: 80
maps: {}
hooks: {}
`;

const OBJECTS = `# The settings.
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  revision: "{{ .Release.Revision }} install={{ .Release.IsInstall }}"
  {{- range $key, $value := .Values.settings }}
  {{ $key }}: {{ toJson $value | quote }}
  {{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: { app: web }
spec:
  replicas: 1
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
      annotations: { sandbox.davit.dev/outcome: {{ .Values.outcome }} }
    spec:
      containers:
        - name: main
          image: {{ .Values.image }}
          env:
            {{- range $name, $value := .Values.env }}
            - { name: {{ $name }}, value: {{ quote $value }} }
            {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: {{ .Release.Namespace }}
spec:
  selector: { app: web }
  ports:
    - port: {{ .Values.port }}
---
apiVersion: v1
kind: Secret
metadata:
  name: login
{{- if .Values.stringData }}
stringData: {{ toJson .Values.stringData }}
{{- else }}
data: { password: {{ b64enc "correct horse" }} }
{{- end }}
{{- range $name, $policy := .Values.maps }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  {{- if eq $policy "keep" }}
  annotations: { helm.sh/resource-policy: keep }
  {{- end }}
data: { key: value }
{{- end }}
`;

const POD = `{{- define "pod" -}}
metadata:
  annotations: { sandbox.davit.dev/outcome: {{ . }} }
spec:
  restartPolicy: Never
  containers: [{ name: main, image: "task:1" }]
{{- end }}`;

const JOB = `{{- with .Values.job }}
apiVersion: batch/v1
kind: Job
metadata:
  name: job-{{ . }}
spec:
  backoffLimit: 0
  template: {{- include "pod" . | nindent 4 }}
{{- end }}
`;

const HOOKS = `{{- range $name, $hook := .Values.hooks }}
{{- if not $hook }}{{ continue }}{{ end }}
{{- $kind := $hook.kind | default "ConfigMap" }}
{{- $pod := include "pod" ($hook.outcome | default "succeed") }}
---
apiVersion: {{ eq $kind "Job" | ternary "batch/v1" "v1" }}
kind: {{ $kind }}
metadata:
  name: hook-{{ $name }}
  annotations:
    helm.sh/hook: {{ $hook.events }}
    {{- with $hook.weight }}
    helm.sh/hook-weight: {{ quote . }}
    {{- end }}
    {{- with $hook.policy }}
    helm.sh/hook-delete-policy: {{ . }}
    {{- end }}
{{- if eq $kind "Job" }}
spec:
  backoffLimit: 0
  template: {{- $pod | nindent 4 }}
{{- else if eq $kind "Pod" }}
    sandbox.davit.dev/outcome: {{ $hook.outcome | default "succeed" }}
spec: {{ toJson (fromYaml $pod).spec }}
{{- else }}
data: { revision: "{{ $.Release.Revision }}" }
{{- end }}
{{- end }}
`;

const EVERY_EVENT = `
hooks:
  a-last: { events: "pre-install,pre-upgrade,pre-rollback", weight: 10 }
  b-tie: { events: "pre-install,pre-upgrade", weight: 2, policy: hook-succeeded }
  c-tie: { events: "pre-install,pre-upgrade", weight: 2, policy: "before-hook-creation,hook-failed", kind: Pod }
  d-first: { events: "pre-install,pre-upgrade", weight: -5, policy: "hook-succeeded,hook-failed", kind: Job }
  after: { events: "post-install,post-upgrade,post-rollback", policy: before-hook-creation }
  leaving: { events: pre-delete, policy: hook-succeeded }
  left: { events: post-delete }
`;

const EVERY_POLICY = `
hooks:
  a-default: { events: pre-upgrade }
  b-succeeded: { events: pre-upgrade, policy: hook-succeeded }
  c-failed: { events: pre-upgrade, policy: hook-failed }
  main: { events: pre-upgrade, weight: 1, kind: Pod, outcome: fail }
  never: { events: pre-upgrade, weight: 2 }
`;

const TESTS = `
hooks:
  fixture: { events: test, weight: -1, policy: "before-hook-creation,hook-succeeded" }
  good: { events: test, kind: Pod }
  poor: { events: test, weight: 1, kind: Pod, outcome: fail }
`;

function app(folder: string, values: string): Record<string, string> {
  return {
    [`${folder}/Chart.yaml`]: chartYaml('app'),
    [`${folder}/values.yaml`]: values,
    [`${folder}/templates/_pod.tpl`]: POD,
    [`${folder}/templates/objects.yaml`]: OBJECTS,
    [`${folder}/templates/job.yaml`]: JOB,
    [`${folder}/templates/hooks.yaml`]: HOOKS,
    [`${folder}/templates/NOTES.txt`]: 'Revision {{ .Release.Revision }} of {{ .Release.Name }}.\n',
  };
}

const SUBCHART_MAP = `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Chart.Name }}
data:
  values: {{ toJson .Values | quote }}
  found: "{{ not (empty (lookup "v1" "ConfigMap" .Release.Namespace .Chart.Name)) }}"
`;

const DEPENDENCIES = `dependencies:
  - { name: store, version: 1.0.0, alias: db }
  - { name: cache, version: 1.0.0, condition: cache.enabled }
`;

export function groupsOf(namespace: string): string[] {
  return ['store', 'cache'].map((chart) => `${chart}.${namespace}.example.com`);
}

function parent(namespace: string): Record<string, string> {
  const [store = '', cache = ''] = groupsOf(namespace);
  return {
    'parent/Chart.yaml': chartYaml('parent', DEPENDENCIES),
    'parent/values.yaml': 'global: { zone: north }\ncache: { enabled: false }\nspec: { size: small, colour: red }\n',
    'parent/templates/widget.yaml': `apiVersion: ${store}/v1
kind: Widget
metadata:
  name: main
  labels: { served: "{{ .Capabilities.APIVersions.Has "${store}/v1" }}" }
spec: {{ toJson .Values.spec }}
`,
    'parent/charts/store/Chart.yaml': chartYaml('store'),
    'parent/charts/store/values.yaml': 'disk: 1\n',
    'parent/charts/store/crds/widget.yaml': JSON.stringify(widgetCrd(store)),
    'parent/charts/store/templates/map.yaml': SUBCHART_MAP,
    'parent/charts/cache/Chart.yaml': chartYaml('cache'),
    'parent/charts/cache/crds/widget.yaml': JSON.stringify(widgetCrd(cache)),
    'parent/charts/cache/templates/map.yaml': SUBCHART_MAP,
  };
}

/** The folder in which a tool runs. CRDs belong to the whole cluster, so their groups are named after the namespace. */
export function filesFor(namespace: string): Record<string, string> {
  return {
    ...app('app', VALUES),
    ...app('newer', VALUES.replace('b: two', 'b: newer, c: added')),
    ...parent(namespace),
    'every-event.yaml': EVERY_EVENT,
    'every-policy.yaml': EVERY_POLICY,
    'tests.yaml': TESTS,
    'first.yaml': 'settings: { a: first, nested: { x: 1, z: [1, 2] }, flag: yes, float: 1.50 }\n',
    'second.yaml': 'settings: { a: second, b: null, nested: { w: 2 } }\n',
    'text.txt': 'two\nlines\n',
  };
}
