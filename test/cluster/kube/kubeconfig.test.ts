import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connect, createClient, kinds } from '../../../kube.ts';
import { sandbox } from '../../support/cluster.ts';
import { kubectl, ok } from '../../support/commands.ts';
import { tempDir } from '../../support/files.ts';

const { name: other = '', token: otherToken = '' } = sandbox.users[0] ?? {};
const exec = {
  apiVersion: 'client.authentication.k8s.io/v1',
  command: './plugin',
  args: [otherToken],
  interactiveMode: 'Never',
  provideClusterInfo: true,
};
const plugin = `#!/bin/sh
case "$KUBERNETES_EXEC_INFO" in *'"server":"${sandbox.server}"'*) ;; *) exit 1 ;; esac
printf '{"apiVersion":"${exec.apiVersion}","kind":"ExecCredential","status":{"token":"%s"}}' "$1"
`;
const impersonation = { as: 'zoë', 'as-uid': '7', 'as-groups': ['a', 'b'], 'as-user-extra': { 'a.dev/k': ['1', '2'] } };

test.each([
  ['a token file', { tokenFile: 'token' }, other],
  ['a token file beside a token', { tokenFile: 'token', token: sandbox.token }, other],
  ['a plugin', { exec }, other],
  ['a token beside a plugin', { token: otherToken, exec: { ...exec, args: [sandbox.token] } }, other],
  ['impersonation', { token: sandbox.token, ...impersonation }, 'zoë'],
])('with %s in merged files, the user is who kubectl says', async (_, user, username) => {
  const dir = tempDir({
    'one/config': JSON.stringify({
      'current-context': 'x',
      clusters: [{ name: 'c', cluster: { server: sandbox.server, 'certificate-authority': 'ca.crt' } }],
    }),
    'one/ca.crt': sandbox.ca,
    'two/config': JSON.stringify({
      users: [{ name: 'u', user }],
      contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
    }),
    'two/token': `${otherToken}\n`,
    'two/plugin': plugin,
  });
  chmodSync(join(dir, 'two/plugin'), 0o755);
  const env = { KUBECONFIG: ['one/config', 'two/config'].map((file) => join(dir, file)).join(delimiter) };
  const connection = await connect({}, env);
  onTestFinished(connection.close);
  const { status } = await createClient(connection.transport)
    .resource(kinds.SelfSubjectReview)
    .create({ apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview', metadata: {} });
  expect(status?.userInfo?.username).toBe(username);
  expect(status).toEqual(JSON.parse(await ok(kubectl('auth', 'whoami', '-o', 'json', { env }))).status);
});
