// Deploys, upgrades, rolls back and uninstalls a release in the current context's namespace.
import { setTimeout as sleep } from 'node:timers/promises';
import { connect, RunError } from 'davit';

const settings = (greeting: string) => ({
  manifest: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'davit-example' }, data: { greeting } }],
});

const davit = await connect();
try {
  // In this process, with progress.
  for await (const event of davit.deploy('davit-example', settings('hello'))) {
    if (event.type === 'change') console.log(event.change.action, event.change.kind, event.change.name);
  }

  // One invocation at a time. Only the id goes from one to the next, so each could be a job on another machine.
  const { id } = await davit.startDeploy('davit-example', settings('good day'));
  let step = await davit.advance(id, { seconds: 10 });
  while (step.outcome === 'unfinished') {
    await sleep(step.againInMs);
    step = await davit.advance(id, { seconds: 10 });
  }
  if (step.outcome === 'failed') throw step.error;
  console.log('upgraded to revision', step.run.revision);

  const { revision } = await davit.rollback('davit-example', { to: 1 });
  console.log('rolled back as revision', revision);
  await davit.uninstall('davit-example');
  console.log('uninstalled');
} catch (error) {
  if (!(error instanceof RunError)) throw error;
  console.error(`in step ${error.run.step}, ${error.message}`);
  process.exitCode = 1;
} finally {
  await davit.close();
}
