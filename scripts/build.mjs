// Bundles the `davit` command. Chunks that are imported lazily stay out of its start-up.
import { chmod, rm } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const outdir = process.argv[2] ?? 'dist';

await rm(`${outdir}/chunks`, { recursive: true, force: true });
await build({
  entryPoints: { davit: 'cli/main.ts' },
  outdir,
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  minify: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // Bundled CommonJS packages call `require` for Node's own modules.
  banner: {
    js: "import { createRequire as __require } from 'node:module'; const require = __require(import.meta.url);",
  },
  logLevel: 'warning',
});
await chmod(`${outdir}/davit.js`, 0o755);
