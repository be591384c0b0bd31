import type { Container } from '../container.ts';
import type { KubeClient } from '../kube/client.ts';
import type { Step } from '../plan/plan.ts';
import type { Runs } from '../plugins.ts';
import { Loads } from '../promises.ts';
import type { ReleaseAddress } from '../release/address.ts';
import { ClusterClock } from '../release/cluster-clock.ts';
import { type Outcome, pickUp } from './admission.ts';
import type { Limits } from './budget.ts';
import { type DriveOptions, Invocation } from './invocation.ts';
import { Line } from './line.ts';
import type { Memory } from './memory.ts';
import { withReport } from './report.ts';
import type { Run } from './run.ts';
import { type RunView, viewOf } from './view.ts';

/** The container's clusters and store, as a run needs them. */
export class RunServices {
  readonly container: Container;
  readonly #clocks = new Loads();

  constructor(container: Container) {
    this.container = container;
  }

  /** With limits it has timers, and has to be closed. */
  async line(cluster: string, limits?: Limits): Promise<Line> {
    const { transport } = await this.container.service('clusters').connect(cluster);
    const clock = await this.#clocks.once(cluster, async () => new ClusterClock(this.container.service('clock')));
    return new Line({ transport, clock }, limits);
  }

  /** A client that retries, outside any budget. */
  async kube(cluster: string): Promise<KubeClient> {
    return (await this.line(cluster)).starting;
  }

  runs(release: ReleaseAddress, kube: KubeClient): Runs {
    return this.container.plugin('store', this.container.service('choices').store).open(release, kube);
  }

  /** The run's id may have another name for the cluster than this container has, so the release is given too. */
  async invoke(
    id: string,
    release: ReleaseAddress,
    memory: Memory,
    options: DriveOptions & { step?: Step },
  ): Promise<Outcome> {
    const line = await this.line(release.cluster, options.limits);
    try {
      const runs = this.runs(release, line.saving);
      const admission = await pickUp(this.container, line, runs, id, options.step);
      if ('run' in admission) return admission;
      return await new Invocation({ ...admission, container: this.container, line, runs, memory, options }).work();
    } finally {
      line.close();
    }
  }

  /** With the log lines that explain its errors. */
  async view(run: Run, cluster: string): Promise<RunView> {
    return run.hasReport ? withReport(viewOf(run), run, await this.kube(cluster)) : viewOf(run);
  }
}
