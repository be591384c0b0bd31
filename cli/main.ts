#!/usr/bin/env node
import { CommanderError } from 'commander';
import { program } from './program.ts';
import { flush, printFailure, tolerateClosedPipes } from './terminal.ts';

tolerateClosedPipes();
const davit = program();
try {
  await davit.parseAsync();
} catch (error) {
  // Commander has printed its own errors already.
  if (!(error instanceof CommanderError)) {
    printFailure(error, { withStack: [davit, ...davit.commands].some((command) => command.opts().debug) });
  }
  process.exitCode = error instanceof CommanderError ? error.exitCode : 1;
}
await flush();
// A credential plugin or a socket that is slow to close must not hold the process.
process.exit();
