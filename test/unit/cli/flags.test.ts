import { describe, expect, test } from 'vitest';
import { flagOf } from '../../../cli/flags.ts';
import { program } from '../../../cli/program.ts';
import { parseDuration } from '../../../functions/scalars.ts';
import { runOptionsOf } from '../../../functions/settings.ts';

function parse(line: string) {
  const davit = program();
  let parsed = { operands: [] as string[], flags: {} };
  for (const command of davit.commands) {
    command.configureOutput({ writeErr: () => {} }).action(() => {
      parsed = { operands: command.args, flags: { ...davit.opts(), ...command.opts() } };
    });
  }
  davit.parse(line.split(' '), { from: 'user' });
  return parsed;
}

const optionsOf = (flags: string) => runOptionsOf(parse(`deploy shop app.yaml ${flags}`.trim()).flags, flagOf);

describe('flags', () => {
  test.each([
    ['', {}],
    ['--wait', { waiter: 'watcher' }],
    ['--wait=true', { waiter: 'watcher' }],
    ['--wait=false', { waiter: 'hook-only' }],
    ['--wait=hookOnly', { waiter: 'hook-only' }],
    ['--wait=custom', { waiter: 'custom' }],
    ['--wait=false --wait', { waiter: 'watcher' }],
    ['--wait-for-jobs --timeout 1m30s', { waitForJobs: true, timeoutMs: 90_000 }],
    ['--strategy=server-side --force-conflicts', { strategy: 'server-side', force: 'always' }],
    ['--force-conflicts=false', {}],
    ['--no-hooks', { hooks: false }],
    ['--no-hooks=false', { hooks: true }],
    ['--history-max 0 --concurrency=4', { historyMax: 0, concurrency: 4 }],
    ['--take-ownership=true --recover', { takeOwnership: true, recover: true }],
    ['--allow-empty --allow-data-loss=false', { allowEmpty: true, allowDataLoss: false }],
    ['--recreate-immutable --upgrade-crds', { recreateImmutable: true, crds: 'force' }],
    ['--skip-crds --upgrade-crds=false', { crds: 'skip' }],
  ])('%j', (flags, options) => {
    expect(optionsOf(flags)).toEqual(options);
  });

  test.each([
    ['--skip-crds --upgrade-crds', '--upgrade-crds and --skip-crds cannot be used together'],
    ['--allow-empty=no', '--allow-empty must be true or false, not "no"'],
    ['--allow-empty=', '--allow-empty must be true or false'],
    ['--concurrency 0', '--concurrency must be a whole number of at least 1'],
    ['--history-max -1', '--history-max must be a whole number'],
    ['--timeout 300', '--timeout must be a duration'],
    ['--step-requests many', '--step-requests must be a whole number'],
    ['--keep-history', "unknown option '--keep-history'"],
    ['--wait hookOnly', 'too many arguments'],
    ['-o xml', 'table, json, yaml'],
  ])('%j is refused', (flags, message) => {
    expect(() => optionsOf(flags)).toThrow(message);
  });

  test.each([
    ['deploy --wait shop --no-hooks app.yaml', ['shop', 'app.yaml'], { wait: 'true', noHooks: 'true' }],
    ['-n a --kube-context b deploy shop -', ['shop', '-'], { namespace: 'a', kubeContext: 'b' }],
    ['--debug -n a status shop -n=b -o=json', ['shop'], { namespace: 'b', output: 'json', debug: true }],
    ['deploy shop -- --wait', ['shop', '--wait'], {}],
    ['deploy shop x --kubeconfig --wait', ['shop', 'x'], { kubeconfig: '--wait' }],
    ['ls -Aq -ojson', [], { allNamespaces: true, short: true, output: 'json' }],
    ['uninstall a --keep-history b', ['a', 'b'], { keepHistory: true }],
  ])('%j', (line, operands, flags) => {
    expect(parse(line)).toEqual({ operands, flags: { output: 'table', ...flags } });
  });
});

describe('durations', () => {
  test.each([
    ['5m0s', 300_000],
    ['1.5h', 5_400_000],
    ['.5s', 500],
    ['1h1ms', 3_600_001],
    ['2000µs', 2],
  ])('%s', (text, milliseconds) => {
    expect(parseDuration(text, 'timeout')).toBe(milliseconds);
  });

  test.each(['', '0s', '5', '-5s', '1d', '5s ', 'x5s', '5m3', '600h'])('%j is refused', (text) => {
    expect(() => parseDuration(text, 'timeout')).toThrow('timeout must be a duration');
  });
});
