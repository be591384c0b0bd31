import { styleText } from 'node:util';
import type { GlobalFlags } from './global-flags.ts';
import { harmless } from './terminal.ts';

export interface Line {
  text: string;
  style?: Parameters<typeof styleText>[0];
}

export function printColoured(lines: Line[], flags: GlobalFlags): void {
  process.stdout.write(painted(lines, wantsColour(flags, process.env, process.stdout.isTTY)));
}

export function wantsColour({ color, colour }: GlobalFlags, env: NodeJS.ProcessEnv, isTerminal: boolean): boolean {
  const when = (colour ?? color ?? env.HELM_COLOR)?.toLowerCase();
  return isTerminal && !env.NO_COLOR && env.TERM !== 'dumb' && when !== 'never';
}

export function painted(lines: Line[], inColour: boolean): string {
  return lines.map((line) => `${paint(line, inColour)}\n`).join('');
}

/** The only escape sequences in the result are those of the style. */
export function paint({ text, style }: Line, inColour: boolean): string {
  return inColour && style ? styleText(style, harmless(text), { validateStream: false }) : harmless(text);
}
