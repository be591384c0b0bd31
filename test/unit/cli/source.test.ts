import { symlinkSync, truncateSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { openSource } from '../../../cli/source.ts';
import { type Bundle, bundleOf } from '../../../core/bundle.ts';
import { tempDir, tempFile } from '../../support/files.ts';

const open = (source: string) => openSource(source, {}, { cluster: {}, reusesValues: false }) as Promise<Bundle>;

test('a folder is read recursively in name order, links included', async () => {
  const dir = tempDir({ 'c.json': 'c', 'b/2.yml': '2', 'b/1.yaml': '1', 'a.yaml': 'a', 'README.md': 'no' });
  symlinkSync(tempDir({ 'e.yaml': 'e' }), join(dir, 'd'));
  const { manifests } = await open(dir);
  expect(manifests.map(({ name, text }) => `${relative(dir, name)}=${text}`)).toEqual([
    'a.yaml=a',
    'b/1.yaml=1',
    'b/2.yml=2',
    'c.json=c',
    'd/e.yaml=e',
  ]);
});

test('a bundle is told from a manifest that only mentions one', async () => {
  const bundle = { ...bundleOf([{ name: 'a', text: 'b' }]), chart: { metadata: { name: 'c', version: '1', x: 1 } } };
  expect(await open(tempFile(JSON.stringify(bundle)))).toEqual(bundle);
  const text = '{"kind": "ConfigMap", "data": {"kind": "DavitBundle"}}';
  const name = tempFile(text);
  expect(await open(name)).toEqual(bundleOf([{ name, text }]));
});

test('a bundle of another version is refused', async () => {
  const file = tempFile(JSON.stringify({ ...bundleOf([]), version: 2 }));
  await expect(open(file)).rejects.toThrow(`${file}: version:`);
});

test('what cannot be read is named', async () => {
  const dir = tempDir({ 'latin/a.yaml': new Uint8Array([0x61, 0xe9]), 'linked/a.yaml': '', 'huge.yaml': '' });
  symlinkSync('nowhere', join(dir, 'linked/b.yaml'));
  truncateSync(join(dir, 'huge.yaml'), 2 ** 26 + 1);
  await expect(open(join(dir, 'latin'))).rejects.toThrow(`${dir}/latin/a.yaml is not valid UTF-8`);
  await expect(open(join(dir, 'linked'))).rejects.toThrow(`cannot read ${dir}/linked/b.yaml: no such file`);
  await expect(open(join(dir, 'absent'))).rejects.toThrow(`cannot read ${dir}/absent: no such file`);
  await expect(open(join(dir, 'huge.yaml'))).rejects.toThrow('huge.yaml: the input passes the size limit');
});

test('a chart inside a folder of manifests is refused', async () => {
  const dir = tempDir({ 'a.yaml': '', 'chart/Chart.yaml': '' });
  await expect(open(dir)).rejects.toThrow('is a chart');
});
