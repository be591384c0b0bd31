import { expect, test } from 'vitest';
import { parseConfig } from '../../../functions/config.ts';

const parse = (config: unknown, env = {}) =>
  parseConfig({ DAVIT_CONFIG: JSON.stringify(config), CI: 'sesame\n', ...env });
const ci = (...grants: object[]) => ({ name: 'ci', token: { env: 'CI' }, grants });
const all = { role: 'deploy' };
const oidc = (fields: object) => ({
  callers: [
    { name: 'ci', grants: [all], oidc: { issuer: 'https://i.test', audience: 'a', claims: { repo: 'a' }, ...fields } },
  ],
});

test('a token is enough, and serves the own namespace of the own cluster', () => {
  expect(parseConfig({ DAVIT_TOKEN: 't\n' }, 'shop')).toEqual({
    clusters: { default: { access: { type: 'kubeconfig' }, namespaces: ['shop'], maxRuns: 10 } },
    callers: [{ name: 'token', token: 't', grants: [{ role: 'deploy', clusters: ['*'], namespaces: ['*'] }] }],
  });
});

test('YAML names several clusters, and secrets by their variables', () => {
  const DAVIT_CONFIG = `
clusters:
  east: { namespaces: [shop], access: { type: token, server: 'https://east.test', token: { env: EAST } } }
  west: { access: { type: eks, name: prod, region: us-west-2 } }`;
  const { clusters } = parseConfig({ DAVIT_CONFIG, DAVIT_TOKEN: 't', EAST: 'sesame', DAVIT_NAMESPACES: 'a, b-*' });
  expect(clusters).toMatchObject({
    east: { namespaces: ['shop'], access: { token: 'sesame' } },
    west: { namespaces: ['a', 'b-*'] },
  });
});

test.each([
  [{}, 'set DAVIT_TOKEN'],
  [{ caller: [] }, '"caller"'],
  [{ callers: [{ ...ci(all), token: 'sesame' }] }, 'callers.0.token: name the variable'],
  [{ callers: [{ ...ci(all), token: { env: 'UNSET' } }] }, 'UNSET is not set'],
  [{ callers: [{ name: 'ci', grants: [all] }] }, 'either token or oidc'],
  [{ callers: [ci(all), { ...ci(all), name: 'cd' }] }, 'same name or token'],
  [{ callers: [ci({ ...all, clusters: ['east'] })] }, 'not configured'],
  [{ callers: [ci(all)], clusters: { east: {} } }, 'list the namespaces'],
  [{ callers: [ci(all)], clusters: { 'a.b': {} } }, 'clusters.a.b'],
  [oidc({ claims: {} }), 'require a claim'],
  [oidc({ claims: { sub: '*' } }), 'require a claim'],
  [oidc({ issuer: 'http://localhost.i.test' }), 'https://'],
])('%j is refused', (config, message) => {
  expect(() => parse(config)).toThrow(message);
  expect(() => parse(config)).not.toThrow('sesame');
});

test('a syntax error gives the line and quotes nothing', () => {
  expect(() => parseConfig({ DAVIT_CONFIG: 'a: 1\nb: sesame: 2' })).toThrow(
    /^DAVIT_CONFIG is not valid JSON or YAML at line 2$/,
  );
});

test.each([
  [['a', 'b'], [{ role: 'deploy', namespaces: ['a'] }], true],
  [['a', 'b'], [{ role: 'read', namespaces: ['a'] }], true],
  [['a', 'b'], [{ role: 'read' }, { role: 'deploy', namespaces: ['a'] }], true],
  [['t-*'], [{ role: 'deploy', namespaces: ['t-a*'] }], true],
  [['t-*', 'a'], [{ role: 'deploy', namespaces: ['t*', 'a'] }], false],
  [['a', 'b'], [{ role: 'read' }], false],
])('serving %j, the grants %j need impersonation: %s', (namespaces, grants, isNeeded) => {
  const attempt = (impersonate?: object) => () =>
    parse({ clusters: { default: { namespaces, impersonate } }, callers: [ci(...grants)] });
  if (isNeeded) expect(attempt()).toThrow('set clusters.default.impersonate');
  else expect(attempt()).not.toThrow();
  expect(attempt({ serviceAccount: 'deployer' })).not.toThrow();
});
