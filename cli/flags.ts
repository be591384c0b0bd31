import { Command, Option, type ParseOptionsResult } from 'commander';
import { parseBoolean, parseInteger } from '../functions/scalars.ts';
import { SETTINGS, type Setting, type SettingName } from '../functions/settings.ts';

export type Format = 'table' | 'json' | 'yaml';

export interface GlobalFlags {
  namespace?: string;
  kubeconfig?: string;
  kubeContext?: string;
}

export interface OutputFlags {
  output: Format;
}

export interface BudgetFlags {
  stepSeconds?: number;
  stepRequests?: number;
}

/** Reads flags as Helm does: an optional value is given only with `=`, and `-o=json` means `-o json`. */
export class HelmStyleCommand extends Command {
  override createCommand(name?: string): HelmStyleCommand {
    return new HelmStyleCommand(name);
  }

  override parseOptions(argv: string[]): ParseOptionsResult {
    const words: string[] = [];
    const rest = [...argv];
    for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
      if (word === '--') return super.parseOptions([...words, word, ...rest]);
      const [, flag, value = ''] = /^(--[^=]+|-[^-])(.*)$/s.exec(word) ?? [];
      const option = flag && this.options.find(({ short, long }) => flag === short || flag === long);
      if (!option || !(option.required || option.optional)) words.push(word);
      else if (value.startsWith('=')) words.push(`${option.long}${value}`);
      else if (option.required) words.push(word, ...rest.splice(0, value ? 0 : 1));
      else {
        words.push(`${option.long}=true`);
        // The rest of a group such as `-Aq`.
        if (value) rest.unshift(`-${value}`);
      }
    }
    return super.parseOptions(words);
  }
}

/** A flag whose value may be left out, and is then `true`. */
function optionalFlag(flags: string, help: string, valueInHelp: string = ''): Option {
  const option = new Option(`${flags} [value]`, help);
  option.flags = flags + valueInHelp;
  // To Helm, `--no-hooks` is a flag like any other, and not the negation of a `--hooks`.
  option.negate = false;
  return option;
}

export function booleanFlag(flags: string, help: string): Option {
  const option = optionalFlag(flags, help);
  return option.argParser((text) => parseBoolean(text, `--${option.name()}`));
}

export function integerFlag(flag: string, help: string, least: number, most?: number): Option {
  return new Option(`${flag} <N>`, help).argParser((text) => parseInteger(text, flag, least, most));
}

export function flagOf(setting: string): string {
  return `--${setting.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function settingFlag(name: SettingName): Option {
  const { type, help, value }: Setting = SETTINGS[name];
  if (type === 'boolean') return optionalFlag(flagOf(name), help);
  if (type === 'optional') return optionalFlag(flagOf(name), help, `[=${value}]`);
  return new Option(`${flagOf(name)} <${value}>`, help);
}

export function globalFlags(): Option[] {
  return [
    new Option('-n, --namespace <NAME>', "the release's namespace (default: HELM_NAMESPACE, else the context's)"),
    new Option('--kubeconfig <FILE>', 'the kubeconfig (default: KUBECONFIG, else ~/.kube/config)'),
    new Option('--kube-context <NAME>', 'the context (default: HELM_KUBECONTEXT, else the current one)'),
    booleanFlag('--debug', 'print a stack trace with an error'),
  ].map((option) => option.helpGroup('Global options:'));
}

export function outputFlag(): Option {
  return new Option('-o, --output <FORMAT>', 'how to print the result')
    .choices(['table', 'json', 'yaml'])
    .default('table');
}

export function budgetFlags(): Option[] {
  return [
    integerFlag('--step-seconds', 'seconds that one invocation may take (at least 5)', 0),
    integerFlag('--step-requests', 'requests that one invocation may make (at least 20)', 0),
  ];
}
