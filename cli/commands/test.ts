import { DavitError } from '../../core/errors.ts';
import { describeWithChart } from '../../core/release/description.ts';
import { readRevision } from '../../core/release/listing.ts';
import type { RunEvent } from '../../core/run/view.ts';
import { parsePairs } from '../../functions/scalars.ts';
import { CLUSTER, withCluster } from '../cluster.ts';
import { printAs } from '../formats.ts';
import { plainProgress } from '../progress.ts';
import { releaseLines } from '../release-text.ts';
import { follow, type RunFlags, succeeded, workOf } from '../runner.ts';
import { printNote } from '../terminal.ts';

export async function test(flags: RunFlags & { filter?: string; logs?: boolean }, name: string): Promise<void> {
  const work = workOf(flags, { verb: 'test', ...selectionOf(flags.filter ?? '') });
  const progress = plainProgress(printNote);
  const logs = new Map<string, string>();
  const onEvent = (event: RunEvent): void => {
    // Beside JSON or YAML, logs stay on standard error with the progress.
    if (event.type !== 'log' || !flags.logs || flags.output !== 'table') progress(event);
    else logs.set(event.pod, `${logs.get(event.pod) ?? ''}${event.text.replace(/\n?$/, '\n')}`);
  };
  await withCluster(flags, async ({ engine, release }) => {
    const request = { ...work, release: release(name), options: { ...work.options, hookLogs: flags.logs } };
    const run = await follow(flags, (drive) => engine.execute(request, drive), onEvent);
    try {
      if (run.revision === null) return;
      const shown = describeWithChart(await readRevision(await engine.kube(CLUSTER), request.release, run.revision));
      const podLogs = [...logs].map(([pod, text]) => `POD LOGS: ${pod}\n${text}`);
      printAs(flags.output, shown, [...releaseLines(shown, { notes: false }), ...(flags.logs ? ['', ...podLogs] : [])]);
    } finally {
      succeeded(run);
    }
  });
}

function selectionOf(filter: string): { only: string[]; skip: string[] } {
  const selection = { only: [] as string[], skip: [] as string[] };
  for (const [attribute, name] of parsePairs(filter, '--filter')) {
    if (attribute !== 'name' && attribute !== '!name') {
      throw new DavitError(
        'invalid-option',
        `--filter takes name=TEST and !name=TEST, not ${JSON.stringify(attribute)}`,
      );
    }
    selection[attribute === 'name' ? 'only' : 'skip'].push(name);
  }
  return selection;
}
