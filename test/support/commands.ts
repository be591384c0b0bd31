import { inject, onTestFinished } from 'vitest';
import { type CommandOptions, type Result, type Running, startCommand } from '../sandbox/command.ts';
import { sandbox } from './cluster.ts';

/** Arguments, optionally followed by options: `davit('deploy', 'shop', '-', { input })`. */
type Invocation = string[] | [...string[], CommandOptions];

function start(program: string, invocation: (string | CommandOptions)[]): Running {
  const args = invocation.filter((part) => typeof part === 'string');
  const options = invocation.find((part) => typeof part !== 'string');
  return startCommand(sandbox, program, args, options);
}

/** The command, as built for this run of the tests. */
export function davitScript(): string {
  const build = inject('build');
  if ('failure' in build) throw new Error(`The davit command did not build.\n${build.failure}`);
  return build.script;
}

function startDavit(invocation: Invocation): Running {
  return start(process.execPath, [davitScript(), ...invocation]);
}

function endWithTest(running: Running): Running {
  onTestFinished(async () => {
    running.kill('SIGKILL');
    await running.done;
  });
  return running;
}

export const davit = (...invocation: Invocation): Promise<Result> => startDavit(invocation).done;
export const helm = (...invocation: Invocation): Promise<Result> => start('helm', invocation).done;
export const kubectl = (...invocation: Invocation): Promise<Result> => start('kubectl', invocation).done;

/** These return at once. The process is killed when the calling test ends. */
export const spawnDavit = (...invocation: Invocation): Running => endWithTest(startDavit(invocation));
export const spawnHelm = (...invocation: Invocation): Running => endWithTest(start('helm', invocation));

/** The standard output of a command that must succeed: `await ok(helm('list'))`. */
export async function ok(command: Promise<Result>): Promise<string> {
  const { code, stdout, stderr } = await command;
  if (code !== 0) throw new Error(`The command exited with ${code}:\n${stderr}${stdout}`);
  return stdout;
}
