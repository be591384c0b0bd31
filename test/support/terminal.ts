import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import xterm from '@xterm/headless';
import { onTestFinished } from 'vitest';
import { environment, startCommand } from '../sandbox/command.ts';
import { sandbox } from './cluster.ts';
import { davitScript } from './commands.ts';
import { tempDir } from './files.ts';
import { until } from './until.ts';

/** The BSDs' `script` takes other arguments. */
export const HAS_SCRIPT = /util-linux/.test(spawnSync('script', ['--version'], { encoding: 'utf8' }).stdout ?? '');

/** An environment in which a shell finds `davit`. */
export function withDavit(): { PATH: string } {
  const bin = tempDir();
  symlinkSync(davitScript(), join(bin, 'davit'));
  return { PATH: `${bin}${delimiter}${environment(sandbox).PATH}` };
}

/** Runs a shell command on a pseudo-terminal, and reads the screen as xterm.js draws it. */
export function inTerminal(command: string, { cols = 100, env = {} } = {}) {
  const terminal = new xterm.Terminal({ cols, rows: 24, allowProposedApi: true });
  const running = startCommand(sandbox, 'script', ['-qefc', `stty cols ${cols} rows 24; ${command}`, '/dev/null'], {
    env: { ...withDavit(), SHELL: '/bin/sh', TERM: 'xterm-256color', CI: undefined, NO_COLOR: undefined, ...env },
    staysOpen: true,
  });
  onTestFinished(() => running.kill('SIGKILL'));
  running.child.stdout.on('data', (text) => terminal.write(text));
  const screen = async (): Promise<string> => {
    await new Promise<void>((drawn) => terminal.write('', drawn));
    const { active } = terminal.buffer;
    const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row)?.translateToString(true));
    return lines.join('\n').trimEnd();
  };
  return {
    ...running,
    screen,
    shows: (pattern: RegExp) => until(() => screen().then((text) => pattern.test(text) && text)),
    type: (keys: string) => running.child.stdin.write(keys),
  };
}
