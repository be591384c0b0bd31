import { gunzipSync } from 'node:zlib';
import type { Loose } from '../sandbox/api.ts';
import { api } from './cluster.ts';

/** A release's records, oldest first, decoded without Davit's code. */
export async function recordsOf(namespace: string, name: string): Promise<Loose[]> {
  const query = new URLSearchParams({ labelSelector: `owner=helm,name=${name}` });
  const secrets = await api.list(`/api/v1/namespaces/${namespace}/secrets?${query}`);
  return secrets
    .map(({ metadata, data }) => {
      const record = JSON.parse(gunzipSync(Buffer.from(atob(data.release), 'base64')).toString());
      // Helm finds records by the label and shows the field.
      if (metadata.labels.status !== record.info.status) throw new Error(`${metadata.name} has two statuses.`);
      return record;
    })
    .sort((a, b) => a.version - b.version);
}

/** Such as `['1 superseded', '2 deployed']`. */
export async function historyOf(namespace: string, name: string): Promise<string[]> {
  return (await recordsOf(namespace, name)).map((record) => `${record.version} ${record.info.status}`);
}
