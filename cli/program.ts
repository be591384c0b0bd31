import { type Command, Option } from 'commander';
import { SETTINGS_OF } from '../functions/settings.ts';
import manifest from '../package.json' with { type: 'json' };
import {
  booleanFlag,
  budgetFlags,
  globalFlags,
  HelmStyleCommand,
  integerFlag,
  outputFlag,
  settingFlag,
} from './flags.ts';
import { harmless } from './terminal.ts';

interface CommandSpec {
  /** The name and the arguments. */
  usage: string;
  aliases?: string[];
  summary: string;
  example: string;
  flags: Option[];
  /** Loads the action only when it is chosen, so that help and mistakes are answered at once. */
  load(): Promise<(flags: never, ...operands: never[]) => Promise<void>>;
}

function runFlags(verb: keyof typeof SETTINGS_OF): Option[] {
  return [...SETTINGS_OF[verb].map(settingFlag), ...budgetFlags(), outputFlag()];
}

function commands(): CommandSpec[] {
  return [
    {
      usage: 'deploy <NAME> <SOURCE>',
      summary: 'install or upgrade a release from a manifest file, a folder, a bundle, or - for standard input',
      example: 'davit deploy shop manifests/ -n shop --timeout 10m',
      flags: runFlags('deploy'),
      load: async () => (await import('./commands/runs.ts')).deploy,
    },
    {
      usage: 'rollback <NAME> [REVISION]',
      summary: 'go back to a revision, by default the one before the last',
      example: 'davit rollback shop 3 -n shop --wait',
      flags: runFlags('rollback'),
      load: async () => (await import('./commands/runs.ts')).rollback,
    },
    {
      usage: 'uninstall <NAME...>',
      aliases: ['del', 'delete', 'un'],
      summary: 'delete releases and their objects',
      example: 'davit uninstall shop -n shop --wait',
      flags: [booleanFlag('--keep-history', 'keep the records, so that rollback works'), ...runFlags('uninstall')],
      load: async () => (await import('./commands/runs.ts')).uninstall,
    },
    {
      usage: 'resume <NAME>',
      summary: 'finish a run whose process has gone, with the options that it was started with',
      example: 'davit resume shop -n shop',
      flags: [...budgetFlags(), outputFlag()],
      load: async () => (await import('./commands/runs.ts')).resume,
    },
    {
      usage: 'list',
      aliases: ['ls'],
      summary: 'list releases',
      example: 'davit list -A --failed --pending',
      flags: [
        booleanFlag('-A, --all-namespaces', 'look in every namespace'),
        ...['deployed', 'failed', 'pending', 'superseded', 'uninstalled', 'uninstalling'].map((state) =>
          booleanFlag(`--${state}`, `show releases that are ${state}`),
        ),
        booleanFlag('-q, --short', 'print names alone'),
        outputFlag(),
      ],
      load: async () => (await import('./commands/releases.ts')).list,
    },
    {
      usage: 'status <NAME>',
      summary: 'show a release, with its Secrets and values masked',
      example: 'davit status shop -n shop -o json',
      flags: [integerFlag('--revision', 'the revision to show (default: the last)', 0), outputFlag()],
      load: async () => (await import('./commands/releases.ts')).status,
    },
    {
      usage: 'history <NAME>',
      aliases: ['hist'],
      summary: "list a release's revisions",
      example: 'davit history shop -n shop --max 5',
      flags: [integerFlag('--max', 'how many of the last revisions to show', 1).default(256), outputFlag()],
      load: async () => (await import('./commands/releases.ts')).history,
    },
    {
      usage: 'serve',
      summary: 'serve the HTTP API, behind the bearer token in DAVIT_TOKEN',
      example: "davit serve --port 8080 --namespaces 'shop,tenant-*'",
      flags: [
        integerFlag('--port', 'the port, or 0 for any free one', 0, 65535).default(8080),
        new Option('--host <ADDRESS>', 'the address to listen on').default('127.0.0.1'),
        new Option('--namespaces <LIST>', 'names or patterns to serve, with commas between (default: as -n)'),
        ...budgetFlags(),
      ],
      load: async () => (await import('./commands/serve.ts')).serve,
    },
  ];
}

export function program(): Command {
  const davit = new HelmStyleCommand('davit')
    .description('Deploys Kubernetes releases as small resumable steps, and shares them with Helm.')
    .version(manifest.version)
    .enablePositionalOptions()
    .configureOutput({ outputError: (text, write) => write(harmless(text.replace(/^error:/, 'Error:'))) })
    .exitOverride();
  for (const flag of globalFlags()) davit.addOption(flag);
  for (const { usage, aliases = [], summary, example, flags, load } of commands()) {
    const command = davit.command(usage).aliases(aliases).description(summary);
    for (const flag of [...flags, ...globalFlags()]) command.addOption(flag);
    command.addHelpText('after', `\nExample:\n  ${example}`).action(async () => {
      const action = await load();
      const given = { ...davit.opts(), ...command.opts() };
      await action(given as never, ...(command.processedArgs as never[]));
    });
  }
  return davit;
}
