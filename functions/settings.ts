import { DavitError } from '../core/errors.ts';
import type { RunOptions } from '../core/run/options.ts';
import { parseBoolean, parseDuration, parseInteger } from './scalars.ts';

/** An option as users give it: `--wait-for-jobs` to a command, `waitForJobs` over HTTP. */
export interface Setting {
  help: string;
  /** An `optional` one is a boolean that also takes a word. */
  type: 'boolean' | 'optional' | 'integer' | 'string';
  /** Stands for the value in help. */
  value?: string;
  read(text: string, label: string): Partial<RunOptions>;
}

const HELM_WAITERS = new Map([
  ['true', 'watcher'],
  ['false', 'hook-only'],
  ['hookOnly', 'hook-only'],
]);

function toggle(help: string, options: (isOn: boolean) => Partial<RunOptions>): Setting {
  return { help, type: 'boolean', read: (text, label) => options(parseBoolean(text, label)) };
}

function count(help: string, option: 'historyMax' | 'concurrency', least: number): Setting {
  return { help, type: 'integer', value: 'N', read: (text, label) => ({ [option]: parseInteger(text, label, least) }) };
}

export const SETTINGS = {
  wait: {
    help: 'wait until objects are ready; NAME is watcher, or hookOnly to wait for hooks alone',
    type: 'optional',
    value: 'NAME',
    read: (text) => ({ waiter: HELM_WAITERS.get(text) ?? text }),
  },
  waitForJobs: toggle('when waiting, also wait for Jobs to complete', (waitForJobs) => ({ waitForJobs })),
  timeout: {
    help: 'limit for each hook and each wait, such as 90s or 1h30m (default 5m)',
    type: 'string',
    value: 'DURATION',
    read: (text, label) => ({ timeoutMs: parseDuration(text, label) }),
  },
  strategy: { help: 'how objects are written', type: 'string', value: 'NAME', read: (strategy) => ({ strategy }) },
  forceConflicts: toggle('take fields that another manager holds', (isOn) => (isOn ? { force: 'always' } : {})),
  takeOwnership: toggle('adopt objects that are not marked as this release', (takeOwnership) => ({ takeOwnership })),
  historyMax: count('revisions to keep, or 0 for all (default 10)', 'historyMax', 0),
  noHooks: toggle('run no hooks', (isOn) => ({ hooks: !isOn })),
  allowEmpty: toggle("let an empty input delete all of the release's objects", (allowEmpty) => ({ allowEmpty })),
  allowDataLoss: toggle('let pruning delete claims, volumes, Namespaces and CRDs', (allowDataLoss) => ({
    allowDataLoss,
  })),
  recreateImmutable: toggle('delete and create an object whose immutable field changes', (recreateImmutable) => ({
    recreateImmutable,
  })),
  recover: toggle('take over at once from a revision that Helm left pending', (recover) => ({ recover })),
  upgradeCrds: toggle("apply a chart's crds/ even if a version or field is lost", (isOn) =>
    isOn ? { crds: 'force' } : {},
  ),
  skipCrds: toggle("leave out a chart's crds/", (isOn) => (isOn ? { crds: 'skip' } : {})),
  concurrency: count('requests in flight at once (default 32)', 'concurrency', 1),
} satisfies Record<string, Setting>;

export type SettingName = keyof typeof SETTINGS;
export type Settings = Partial<Record<SettingName, string | number | boolean>>;

const ALWAYS: SettingName[] = ['wait', 'timeout', 'noHooks', 'recover', 'concurrency'];
const WRITING: SettingName[] = [
  'waitForJobs',
  'strategy',
  'forceConflicts',
  'takeOwnership',
  'historyMax',
  'allowDataLoss',
  'recreateImmutable',
];

export const SETTINGS_OF: Record<'deploy' | 'rollback' | 'uninstall', SettingName[]> = {
  deploy: [...ALWAYS, ...WRITING, 'allowEmpty', 'upgradeCrds', 'skipCrds'],
  rollback: [...ALWAYS, ...WRITING],
  uninstall: ALWAYS,
};

/** `spell` names a setting in errors. Two settings that choose differently for one option are refused. */
export function runOptionsOf(settings: Settings, spell: (name: string) => string): Partial<RunOptions> {
  const options: Partial<RunOptions> = {};
  const chosenBy = new Map<string, string>();
  for (const name of Object.keys(SETTINGS) as SettingName[]) {
    if (settings[name] === undefined) continue;
    const setting: Setting = SETTINGS[name];
    const chosen = setting.read(String(settings[name]), spell(name));
    for (const option of Object.keys(chosen)) {
      const rival = chosenBy.get(option);
      if (rival) throw new DavitError('invalid-option', `${spell(rival)} and ${spell(name)} cannot be used together`);
      chosenBy.set(option, name);
    }
    Object.assign(options, chosen);
  }
  return options;
}
