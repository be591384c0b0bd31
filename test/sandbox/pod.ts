import type { Loose } from './api.ts';

const OUTCOMES = ['ready', 'succeed', 'fail', 'crash-loop', 'image-pull', 'hold'] as const;
export type Outcome = (typeof OUTCOMES)[number];

export function annotation(pod: Loose, name: 'outcome' | 'delay-ms' | 'log' | 'previous-log'): string | undefined {
  return pod.metadata.annotations?.[`sandbox.davit.dev/${name}`];
}

/** Undefined when the annotation names no outcome. */
export function outcomeOf(pod: Loose): Outcome | undefined {
  const restarts = pod.spec.restartPolicy === 'Always';
  const asked = annotation(pod, 'outcome') ?? 'succeed';
  // Such a pod never ends on a real node. If it did, its controller would replace it in a tight loop.
  if (restarts && asked === 'succeed') return 'ready';
  if (restarts && asked === 'fail') return 'crash-loop';
  return OUTCOMES.find((outcome) => outcome === asked);
}

/** The status that a kubelet would report, as a merge patch. It has no pod address, so nothing is ever dialled. */
export function statusOf(pod: Loose, outcome: Outcome, now: string): Loose {
  const ready = outcome === 'ready';
  const phase = { succeed: 'Succeeded', fail: 'Failed', 'image-pull': 'Pending' }[outcome as string] ?? 'Running';
  const reason = { succeed: 'PodCompleted', fail: 'PodFailed' }[outcome as string] ?? 'ContainersNotReady';
  const readiness = ready ? { status: 'True' } : { status: 'False', reason };
  const container = (spec: Loose, state: Outcome): Loose => ({
    name: spec.name,
    image: spec.image,
    imageID: '',
    ready: state === 'ready',
    started: state === 'ready' || state === 'hold',
    restartCount: 0,
    ...containerState(spec, state, now),
  });
  return {
    phase,
    startTime: pod.status.startTime ?? now,
    conditions: [
      { type: 'PodScheduled', status: 'True' },
      { type: 'Initialized', status: 'True' },
      { type: 'ContainersReady', ...readiness },
      { type: 'Ready', ...readiness },
    ].map((condition) => ({ ...condition, lastTransitionTime: now })),
    initContainerStatuses: pod.spec.initContainers?.map((spec: Loose) => container(spec, 'succeed')),
    containerStatuses: pod.spec.containers.map((spec: Loose) => container(spec, outcome)),
  };
}

function containerState(container: Loose, outcome: Outcome, now: string): Loose {
  const ended = (exitCode: number, reason: string): Loose => ({
    terminated: { exitCode, reason, startedAt: now, finishedAt: now },
  });
  switch (outcome) {
    case 'ready':
    case 'hold':
      return { state: { running: { startedAt: now } } };
    case 'succeed':
      return { state: ended(0, 'Completed') };
    case 'fail':
      return { state: ended(1, 'Error') };
    case 'crash-loop': {
      const message = `back-off 40s restarting failed container=${container.name}`;
      return {
        state: { waiting: { reason: 'CrashLoopBackOff', message } },
        lastState: ended(1, 'Error'),
        restartCount: 3,
      };
    }
    case 'image-pull':
      return {
        state: { waiting: { reason: 'ImagePullBackOff', message: `Back-off pulling image "${container.image}"` } },
      };
  }
}

export function warningOf(pod: Loose, outcome: Outcome): { reason: string; message: string } | undefined {
  const [{ name, image }] = pod.spec.containers;
  if (outcome === 'crash-loop') {
    return { reason: 'BackOff', message: `Back-off restarting failed container ${name} in pod ${pod.metadata.name}` };
  }
  if (outcome === 'image-pull') return { reason: 'Failed', message: `Failed to pull image "${image}": not found` };
  return undefined;
}

/** The kubelet's answer to a request for a container's log. */
export function logOf(pod: Loose, container: string, query: URLSearchParams): { status: number; body: string } {
  const status = pod.status.containerStatuses?.find((candidate: Loose) => candidate.name === container);
  const subject = `container "${container}" in pod "${pod.metadata.name}"`;
  const previous = query.get('previous') === 'true';
  if (previous && !status?.lastState?.terminated) {
    return { status: 400, body: `previous terminated ${subject} not found` };
  }
  if (status?.state.waiting?.reason === 'ImagePullBackOff') {
    return { status: 400, body: `${subject} is waiting to start: trying and failing to pull image` };
  }
  const text = (previous ? annotation(pod, 'previous-log') : undefined) ?? annotation(pod, 'log');
  const lines = (text ?? `log of ${container}`).match(/[^\n]*\n|[^\n]+/g) ?? [];
  const tail = lines.slice(Math.max(0, lines.length - Number(query.get('tailLines') ?? Infinity)));
  const bytes = Buffer.from(tail.map((line) => (line.endsWith('\n') ? line : `${line}\n`)).join(''));
  return { status: 200, body: bytes.subarray(0, Number(query.get('limitBytes') ?? Infinity)).toString() };
}
