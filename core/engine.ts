import type { Container } from './container.ts';
import { DavitError, hasCode, isTransient } from './errors.ts';
import type { KubeClient } from './kube/client.ts';
import type { Step } from './plan/plan.ts';
import type { Runs } from './plugins.ts';
import { Loads, settleAll } from './promises.ts';
import { checkAddress, type ReleaseAddress } from './release/address.ts';
import { unlessStale } from './release/blobs.ts';
import { ClusterClock } from './release/cluster-clock.ts';
import { Lock } from './release/lock.ts';
import { claimForNew, type Outcome, pickUp } from './run/admission.ts';
import { checkLimits } from './run/budget.ts';
import { Interruption } from './run/interruption.ts';
import { type DriveOptions, Invocation } from './run/invocation.ts';
import { Journal } from './run/journal.ts';
import { type Cluster, Line } from './run/line.ts';
import { Memory } from './run/memory.ts';
import { parseRunId, type RunRequest, runNotFound } from './run/run.ts';
import { inNamespace, type Prepared, prepare, storeInput } from './run/start.ts';
import { type RunView, viewOf } from './run/view.ts';

export type { DriveOptions };

const LOCK_POLL_MS = 500;
const RETRY_MS = 1000;
/** How long a process keeps trying to reach a run that it is driving. */
const PATIENCE_MS = 60_000;

/** Starts and advances runs. It keeps nothing about a run between calls, so any number of engines can share the work. */
export class Engine {
  readonly #container: Container;
  readonly #clocks = new Loads();

  constructor(container: Container) {
    this.#container = container;
  }

  /** Waits for the release to be free, and carries out the run in this process. A run that fails resolves too. */
  async execute(request: RunRequest, options: DriveOptions = {}): Promise<RunView> {
    checkLimits(options.limits ?? {});
    const { release } = request;
    let line: Line | undefined;
    const connect = async (): Promise<Line> => {
      line ??= new Line(await this.#cluster(release.cluster), options.limits);
      return line;
    };
    try {
      const prepared = await prepare(this.#container, request, 'local', async () => (await connect()).starting);
      const memory = new Memory();
      memory.input = prepared.content && memory.admit(prepared.content);
      const { startedAt, options: runOptions } = prepared.run;
      for (let tries = 0; ; tries++) {
        if (options.cancel?.aborted) throw new DavitError('cancelled', 'cancelled before anything was changed');
        const { clock } = (await connect()).saving;
        const begun = await this.#begin(await connect(), prepared, memory, options, tries === 0).catch(
          (error: unknown) => {
            const isPatient = clock.now() - Date.parse(startedAt) < runOptions.timeoutMs;
            if (!hasCode(error, 'namespace-terminating') || !isPatient) throw error;
            return `the deletion of namespace ${release.namespace}`;
          },
        );
        line?.close();
        line = undefined;
        if (typeof begun !== 'string') return await this.#drive(release, begun, memory, options);
        options.onEvent?.({ type: 'queued', behind: begun });
        await clock.sleep(LOCK_POLL_MS);
      }
    } finally {
      line?.close();
    }
  }

  /** Continues the run that holds the release. While its worker lives, this only follows it. */
  async resume(release: ReleaseAddress, options: DriveOptions = {}): Promise<RunView> {
    checkAddress(release);
    checkLimits(options.limits ?? {});
    const kube = await this.kube(release.cluster);
    const held = await new Lock(kube, release).read();
    const stored = held?.run ? await this.#runs(release, kube).load(held.run) : undefined;
    if (!held || !stored) {
      const where = `release ${release.name} in namespace ${release.namespace}`;
      throw new DavitError('nothing-to-resume', `${where} has no unfinished run in this store`);
    }
    // The run's id may have another name for this cluster, so the caller's own address is used.
    return this.#drive(release, { run: stored.run, againInMs: 0 }, new Memory(), options);
  }

  /** Stores a run for later invocations. */
  async submit(request: RunRequest, driver: 'scheduler' | 'caller'): Promise<RunView> {
    const kube = await this.kube(request.release.cluster);
    const prepared = await prepare(this.#container, request, driver, async () => kube);
    const { run } = prepared;
    await inNamespace(kube, prepared, () => storeInput(kube, prepared));
    await this.#runs(request.release, kube).save(run, undefined).catch(unlessStale);
    if (driver === 'scheduler') await this.#schedule(run.id, 0);
    return viewOf(run);
  }

  /** One invocation. With `step`, it does nothing unless that step is due. */
  async invoke(
    id: string,
    options: DriveOptions & { step?: Step } = {},
  ): Promise<{ run: RunView; againInMs?: number }> {
    checkLimits(options.limits ?? {});
    const { run, againInMs } = await this.#invoke(id, parseRunId(id).release, new Memory(), options);
    if (run.driver === 'scheduler' && againInMs !== undefined) await this.#schedule(id, againInMs);
    return { run: viewOf(run), againInMs };
  }

  async run(id: string): Promise<RunView> {
    const { release } = parseRunId(id);
    const stored = await this.#runs(release, await this.kube(release.cluster)).load(id);
    if (!stored) throw runNotFound(id);
    return viewOf(stored.run);
  }

  /** A client that retries, outside any budget. */
  async kube(cluster: string): Promise<KubeClient> {
    return new Line(await this.#cluster(cluster)).starting;
  }

  /** A run is stored only once it has the lock, so a process that is killed while it waits leaves nothing to start later. */
  async #begin(
    line: Line,
    prepared: Prepared,
    memory: Memory,
    options: DriveOptions,
    isFirstTry: boolean,
  ): Promise<Outcome | string> {
    const { run } = prepared;
    const runs = this.#runs(parseRunId(run.id).release, line.saving);
    const claim = await inNamespace(line.starting, prepared, () => claimForNew(line, runs, run, isFirstTry));
    if (typeof claim === 'string') return claim;
    run.status = 'running';
    const journal = new Journal(runs, { run, version: undefined }, claim.token);
    try {
      await settleAll([storeInput(line.starting, prepared), journal.save()]);
    } catch (error) {
      await claim.release().catch(() => {});
      throw error;
    }
    for (const message of run.warnings) options.onEvent?.({ type: 'warning', message });
    const invocation = new Invocation({ container: this.#container, line, runs, memory, options, claim, journal });
    return invocation.work().catch((error: unknown) => again(error, { run }));
  }

  async #drive(release: ReleaseAddress, from: Outcome, memory: Memory, options: DriveOptions): Promise<RunView> {
    const clock = this.#container.service('clock');
    let outcome = from;
    let reachedAt = clock.now();
    while (outcome.againInMs !== undefined && !options.handBack?.aborted) {
      if (outcome.behind) {
        if (options.cancel?.aborted) throw new DavitError('cancelled', `stopped following run ${outcome.behind}`);
        options.onEvent?.({ type: 'queued', behind: outcome.behind });
      }
      if (outcome.againInMs > 0) await clock.sleep(outcome.againInMs);
      try {
        outcome = await this.#invoke(from.run.id, release, memory, options);
        reachedAt = clock.now();
      } catch (error) {
        if (options.cancel?.aborted || clock.now() - reachedAt > PATIENCE_MS) throw error;
        outcome = again(error, outcome);
      }
    }
    return viewOf(outcome.run);
  }

  async #invoke(
    id: string,
    release: ReleaseAddress,
    memory: Memory,
    options: DriveOptions & { step?: Step },
  ): Promise<Outcome> {
    const line = new Line(await this.#cluster(release.cluster), options.limits);
    try {
      const runs = this.#runs(release, line.saving);
      const admission = await pickUp(line, runs, id, options.step);
      if ('run' in admission) return admission;
      return await new Invocation({ ...admission, container: this.#container, line, runs, memory, options }).work();
    } finally {
      line.close();
    }
  }

  async #cluster(name: string): Promise<Cluster> {
    const { transport } = await this.#container.service('clusters').connect(name);
    const clock = await this.#clocks.once(name, async () => new ClusterClock(this.#container.service('clock')));
    return { transport, clock };
  }

  #runs(release: ReleaseAddress, kube: KubeClient): Runs {
    return this.#container.plugin('store', this.#container.service('choices').store).open(release, kube);
  }

  #schedule(id: string, delayMs: number): Promise<void> {
    return this.#container.plugin('scheduler', this.#container.service('choices').scheduler).schedule(id, delayMs);
  }
}

/** An invocation that could not even save is as if it had crashed: the next one goes on from what is stored. */
function again(error: unknown, { run }: Outcome): Outcome {
  if (!isTransient(error) && !(error instanceof Interruption)) throw error;
  return { run, againInMs: RETRY_MS };
}
