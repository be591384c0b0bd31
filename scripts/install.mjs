// Runs `npm ci` unless node_modules already matches the lock file. It must work before anything is installed.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const packagesIn = (file) => JSON.parse(readFileSync(file, 'utf8')).packages;

function upToDate() {
  // npm writes this list of what it installed as its last act.
  const record = 'node_modules/.package-lock.json';
  if (!existsSync(record)) return false;
  const installed = packagesIn(record);
  const { '': _project, ...locked } = packagesIn('package-lock.json');
  return (
    // An optional package may be meant for another platform.
    Object.entries(locked).every(([path, { optional }]) => optional || path in installed) &&
    Object.entries(installed).every(([path, { version }]) => locked[path]?.version === version && existsSync(path))
  );
}

if (!upToDate()) {
  const { status, error } = spawnSync('npm', ['ci', '--include=dev', '--no-audit', '--no-fund'], { stdio: 'inherit' });
  if (error) throw error;
  process.exitCode = status ?? 1;
}
