import { existsSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startCommand } from '../sandbox/command.ts';
import { sandbox } from '../support/cluster.ts';
import { davitScript } from '../support/commands.ts';
import { tempDir } from '../support/files.ts';
import { until } from '../support/until.ts';

test('the demo deploys the shop, keeps a dashboard, and leaves nothing behind', async () => {
  const cwd = tempDir();
  symlinkSync(dirname(davitScript()), join(cwd, 'dist'));
  symlinkSync(resolve('examples'), join(cwd, 'examples'));
  const args = ['--import', createRequire(import.meta.url).resolve('tsx'), resolve('scripts/demo.ts'), '--keep'];
  const demo = startCommand(sandbox, process.execPath, args, { cwd });
  onTestFinished(() => demo.kill('SIGTERM'));
  const [, url, token, kubeconfig] = await until(() => {
    if (demo.child.exitCode !== null) throw new Error(demo.output.stderr);
    return /dashboard is at (\S+)\n.* token (\w+).*KUBECONFIG="([^"]+)"/s.exec(demo.output.stdout);
  }, 280_000);
  expect(demo.output.stdout).toMatch(/superseded.*\n2\s.*deployed/);
  const reply = await fetch(`${url}/v1/clusters/default/releases`, { headers: { authorization: `Bearer ${token}` } });
  expect((await reply.json()).releases).toMatchObject([{ name: 'shop', revision: 2 }]);

  demo.kill('SIGINT');
  expect([(await demo.done).code, existsSync(kubeconfig)]).toEqual([0, false]);
  await expect(fetch(url)).rejects.toThrow();
}, 300_000);
