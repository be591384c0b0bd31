import { randomUUID } from 'node:crypto';
import { rename, rm, writeFile } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import type { Bundle } from '../../core/bundle.ts';
import { DavitError } from '../../core/errors.ts';
import { stringifyJson } from '../../core/json.ts';
import { contentOfBundle } from '../../core/release/content.ts';
import type { ChartFlags } from '../chart-flags.ts';
import { withCluster } from '../cluster.ts';
import type { GlobalFlags } from '../flags.ts';
import { openSource } from '../source.ts';
import { printResult } from '../terminal.ts';

type BundleFlags = GlobalFlags & ChartFlags & { out?: string; skipCrds?: boolean; allowEmpty?: boolean };

export async function bundle(flags: BundleFlags, name: string, source: string): Promise<void> {
  const cluster = { kubeconfig: flags.kubeconfig, context: flags.kubeContext || process.env.HELM_KUBECONTEXT };
  const opened = await openSource(source, flags, { cluster, reusesValues: false, skipCrds: flags.skipCrds });
  if (typeof opened !== 'function') return deliver(opened, flags);
  await withCluster(flags, async ({ engine, release }) =>
    deliver(await engine.render(release(name), { verb: 'deploy' }, opened), flags),
  );
}

async function deliver(result: Bundle, { out, allowEmpty }: BundleFlags): Promise<void> {
  // What a deploy would refuse is refused now.
  contentOfBundle(result, Boolean(allowEmpty));
  const text = stringifyJson(result, 2);
  if (out) await replaceFile(out, `${text}\n`);
  else printResult(text);
}

/** A bundle holds Secrets, and half of one must never be found. */
async function replaceFile(path: string, text: string): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    await writeFile(draft, text, { mode: 0o600, flag: 'wx', flush: true });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    const [, reason] = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0) ?? [];
    throw reason ? new DavitError('unwritable-file', `cannot write ${path}: ${reason}`) : error;
  }
}
