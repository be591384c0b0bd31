import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { getSystemErrorMap } from 'node:util';
import { type Bundle, bundleOf, type ManifestFile } from '../core/bundle.ts';
import { DavitError } from '../core/errors.ts';
import { parseJson, valueAt } from '../core/json.ts';
import { MAX_BYTES } from '../core/manifest/limits.ts';
import { decodeText } from '../functions/scalars.ts';

/** Reads SOURCE: a manifest file, a folder of them, a bundle, or `-` for a manifest or bundle on standard input. */
export async function readSource(source: string): Promise<Bundle> {
  const allowance = { bytes: MAX_BYTES };
  try {
    if (source === '-') return await bundleIn(await readText('standard input', process.stdin, allowance));
    if (/^(oci|https?):\/\/|\.(tgz|tar\.gz)$/.test(source)) throw chartRefused(source);
    if (!(await stat(source)).isDirectory()) {
      return await bundleIn(await readText(source, createReadStream(source), allowance));
    }
    const files: ManifestFile[] = [];
    for await (const path of manifestsIn(source)) files.push(await readText(path, createReadStream(path), allowance));
    return bundleOf(files);
  } catch (error) {
    const { errno, path = source } = error as NodeJS.ErrnoException;
    const [, reason] = getSystemErrorMap().get(errno ?? 0) ?? [];
    throw reason ? new DavitError('unreadable-source', `cannot read ${path}: ${reason}`) : error;
  }
}

/** Links are followed, because a manifest that is passed over has its objects pruned. */
async function* manifestsIn(folder: string): AsyncIterable<string> {
  const names = (await readdir(folder)).sort();
  if (names.includes('Chart.yaml')) throw chartRefused(folder);
  for (const name of names) {
    const path = join(folder, name);
    if ((await stat(path)).isDirectory()) yield* manifestsIn(path);
    else if (/\.(ya?ml|json)$/.test(name)) yield path;
  }
}

async function readText(
  name: string,
  stream: AsyncIterable<Buffer>,
  allowance: { bytes: number },
): Promise<ManifestFile> {
  const chunks: Buffer[] = [];
  for await (const chunk of stream) {
    allowance.bytes -= chunk.length;
    if (allowance.bytes < 0) {
      throw new DavitError('limit-exceeded', `${name}: the input passes the size limit of ${MAX_BYTES >> 20} MiB`);
    }
    chunks.push(chunk);
  }
  return { name, text: decodeText(Buffer.concat(chunks), name) };
}

async function bundleIn(file: ManifestFile): Promise<Bundle> {
  const value = file.text.includes('"DavitBundle"') ? jsonIn(file.text) : undefined;
  if (valueAt(value, 'kind') !== 'DavitBundle') return bundleOf([file]);
  const { bundleSchema, validated } = await import('../functions/schemas.ts');
  return validated(bundleSchema, value, file.name);
}

/** What is not one JSON value is left to the manifest reader, which reports a syntax error with its line. */
function jsonIn(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

function chartRefused(source: string): DavitError {
  return new DavitError(
    'unsupported-source',
    `${source} is a chart or an address, and Davit deploys only manifests. For a chart: helm template NAME CHART --include-crds | davit deploy NAME -`,
  );
}
