import { once } from 'node:events';
import { DavitError } from '../../core/errors.ts';
import { startServer } from '../../functions/hosts/node.ts';
import { jsonLog } from '../../functions/log.ts';
import { CLUSTER, withCluster } from '../cluster.ts';
import type { BudgetFlags } from '../flags.ts';
import type { GlobalFlags } from '../global-flags.ts';
import { stopSignal } from '../signals.ts';
import { printNote } from '../terminal.ts';

type ServeFlags = GlobalFlags & BudgetFlags & { port: number; host: string; namespaces?: string };

export async function serve(flags: ServeFlags): Promise<void> {
  // A token read from a file often ends in a line feed, which no header can carry.
  const token = process.env.DAVIT_TOKEN?.trim();
  if (!token) throw new DavitError('invalid-config', 'set DAVIT_TOKEN to the bearer token that callers must send');
  // Node listens on every interface when the address is empty, as it is after `--host "$UNSET"`.
  if (!flags.host) throw new DavitError('invalid-option', '--host must not be empty');
  const stopped = once(stopSignal(), 'abort');
  await withCluster(flags, async ({ connection, namespace, addPlugins }) => {
    const server = await startServer({
      connections: new Map([[CLUSTER, connection]]),
      addPlugins,
      host: flags.host,
      port: flags.port,
      token,
      namespaces: flags.namespaces?.split(',').map((name) => name.trim()) ?? [namespace],
      limits: { seconds: flags.stepSeconds, requests: flags.stepRequests },
      log: jsonLog(printNote),
    });
    await stopped;
    await server.stop();
  });
}
