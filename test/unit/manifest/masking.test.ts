import { describe, expect, test } from 'vitest';
import { maskManifest, maskObject, maskValues, Redactor } from '../../../core/manifest/masking.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const secret = (fields) => ({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, ...fields });
const base64 = (text) => Buffer.from(text).toString('base64');

describe.each([
  ['data', (value) => secret({ data: { key: base64(value) } })],
  ['stringData', (value) => secret({ stringData: { key: value } })],
])('a value in %s', (_, holding) => {
  test.each([
    ['hunter2-é', 'got xhunter2-éx', 'got x[redacted]x'],
    ['hunter2-é', `got ${base64('hunter2-é')}`, 'got [redacted]'],
    ['a"b<c>\\d', 'got "a\\"b<c>\\\\d"', 'got "[redacted]"'],
    ['a"b<c>\\d', 'got a\\"b\\u003cc\\u003e\\\\d', 'got [redacted]'],
    ['a"b<c>\\d', 'got a\\\\\\"b<c>\\\\\\\\d', 'got [redacted]'],
    ['first line\n  second line\n}\n', 'at second line }', 'at [redacted] }'],
    ['hi', 'Invalid value: []byte{0x68, 0x69}: no', 'Invalid value: []byte{[redacted]}: no'],
    ['admin', 'administrator admin, \\nadmin', 'administrator [redacted], \\n[redacted]'],
    ['1', '1 of 3 is "1"', '1 of 3 is "[redacted]"'],
    ['', 'nothing ""', 'nothing ""'],
  ])('%j in %j', (value, text, expected) => {
    expect(new Redactor([holding(value)]).redact(text)).toBe(expected);
  });
});

test('values that overlap leave nothing, and Secrets can be added after use', () => {
  const redactor = new Redactor([
    secret({ stringData: { a: 'abcdefghij' } }),
    { kind: 'ConfigMap', data: { a: 'visible' } },
  ]);
  expect(redactor.redact('abcdefghijklmn')).toBe('[redacted]klmn');
  redactor.add([secret({ stringData: { b: 'ghijklmn', pin: 73914628 } })]);
  expect(redactor.redact('abcdefghijklmn 73914628 visible')).toBe('[redacted] [redacted] visible');
});

test('maskObject keeps the keys and leaves its argument alone', () => {
  const holding = (value) =>
    secret({
      metadata: { annotations: { [LAST_APPLIED]: value, b: 'c' } },
      data: { a: value },
      stringData: { b: value },
    });
  const original = holding('YQ==');
  expect(maskObject(original)).toEqual(holding('[redacted]'));
  expect(original).toEqual(holding('YQ=='));
});

test('maskValues keeps the shape', () => {
  const masked = { a: ['[redacted]', { b: '[redacted]' }], c: null, d: {} };
  expect(maskValues({ a: [1n, { b: false }], c: null, d: {} })).toEqual(masked);
});

describe('maskManifest', () => {
  const other =
    '--- # kept\r\n# Source: a/templates/c.yaml\r\nkind:   ConfigMap # odd\r\ndata: {a: 0644}\r\n\r\n---\n# empty\n';

  test.each([
    ['YAML', '# was MARKER\nkind: Secret\nstringData:\n  key: MARKER # MARKER\n', "key: '[redacted]'"],
    ['JSON', '{"kind": "Pod"}\n{"kind": "Secret", "data": {"key": "MARKER"}}\n', 'kind: Pod\n---\nkind: Secret'],
    ['an escaped kind', 'kind: "S\\x65cret"\ndata: {key: MARKER}\n', "key: '[redacted]'"],
    [
      'a List',
      'kind: List\nitems:\n- {kind: List, items: [{kind: Secret, data: {key: MARKER}}]}\n',
      "key: '[redacted]'",
    ],
    ['a SecretList', 'kind: SecretList\nitems:\n- data: {key: MARKER}\n', "key: '[redacted]'"],
    ['bad syntax', 'kind: Secret\ndata: {key: "MARKER}\n', 'withheld'],
    ['no kind', 'data: {key: MARKER}\n', 'withheld'],
  ])('%s', (_, text, shown) => {
    const masked = maskManifest(`${other}---\n# Source: a/templates/s.yaml\n${text}${other}`);
    expect(masked).not.toContain('MARKER');
    expect(masked).toContain(shown);
    expect(masked.startsWith(`${other}---\n# Source: a/templates/s.yaml\n`)).toBe(true);
    expect(masked.endsWith(`\n${other}`)).toBe(true);
  });
});
