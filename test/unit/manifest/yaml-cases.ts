/** The text after `value:` in a document, and what kubectl makes of it. A cluster test checks them against kubectl. */
export const ACCEPTED: [string, unknown][] = [
  ['[yes, No, ON, off, y, N, True, tRUE, "yes"]', [true, false, true, false, true, false, true, 'tRUE', 'yes']],
  ['{on: 1, n: 2, 0x10: 3, 1.5: 4}', { true: 1, false: 2, 16: 3, 1.5: 4 }],
  ['[0644, 0o644, 0O17, -010, 089, 00, +5, -0]', [420, 420, 15, -8, 89, 0, 5, 0]],
  ['[0x1f, 0X1F, 0b11, -0b11, 1_000, 1__0, _1, 0x, 0b2]', [31, 31, 3, -3, 1000, 10, '_1', '0x', '0b2']],
  [
    '[1e3, 1E-2, 1., .5, -.5, 1.10, 1_0.5, 1e999, 1.2.3, .e1]',
    [1000, 0.01, 1, 0.5, -0.5, 1.1, 10.5, '1e999', '1.2.3', '.e1'],
  ],
  ['[9007199254740993, -9223372036854775808]', [9007199254740993n, -9223372036854775808n]],
  ['[2024-01-02, 2024-01-02T03:04:05Z, 12:30, =, <<]', ['2024-01-02', '2024-01-02T03:04:05Z', '12:30', '=', '<<']],
  ['[~, null, Null, NULL, nULL]', [null, null, null, null, 'nULL']],
  ['{a: 1, a: 2}', { a: 2 }],
  ['{a: <<, "<<": 1}', { a: '<<', '<<': 1 }],
  [
    '[&a {p: 1, q: 1}, {<<: *a, q: 2}]',
    [
      { p: 1, q: 1 },
      { p: 1, q: 2 },
    ],
  ],
  ['[&a {p: 1}, {p: 2, <<: *a}]', [{ p: 1 }, { p: 1 }]],
  ['{<<: [{p: 1}, {p: 2, q: 2}]}', { p: 1, q: 2 }],
  ['[!!str 1, !!int "1", !!float 1, !!binary aGk=]', ['1', 1, 1, 'hi']],
  ['[!own 1, !own [1], !own {a: 1}, !!timestamp 2024-01-02]', ['1', [1], { a: 1 }, '2024-01-02']],
  ['[\n  1,\n]', [1]],
  ['\n  a:\n  - b: {\n  c: [\n1, 2],\n  }', { a: [{ b: { c: [1, 2] } }] }],
  ['"one\ntwo\n\nthree"', 'one two\nthree'],
  ["'it''s\nhere'", "it's here"],
  ['|\n  a\n  ---\n  b', 'a\n---\nb\n'],
  ['|+\n  a\n\n', 'a\n\n'],
  ['|\n  a  \n     \n', 'a  \n   \n'],
  ['>-\n  a\n  b\n', 'a b'],
  ['"\\x41\\u00e9\\U0001F600\\0\\e"', 'Aé😀\0\x1b'],
  ['a\\/b # comment', 'a\\/b'],
  ['"it\\\'s"#comment', "it's"],
  ['[a,#comment\n  b]#comment', ['a', 'b']],
  ['a#b', 'a#b'],
  ['\ta', 'a'],
  ['{"a":1,"b":[true]}', { a: 1, b: [true] }],
  ['{constructor: 1, __proto__: {a: 1}}', JSON.parse('{"constructor": 1, "__proto__": {"a": 1}}')],
];

export const REFUSED = [
  '.inf',
  '[.nan]',
  '{~: 1}',
  '{{ .Values.a }}',
  '{<<: 1}',
  '*missing',
  '&a [*a]',
  '!!int a',
  '!!binary "@"',
  '"\\q"',
  '"open',
  '[1, 2',
  'a: b',
  '@a',
  '\n\ta: 1',
];

export function documentWith(value: string, name = 'case'): string {
  return `apiVersion: example.com/v1\nkind: Case\nmetadata:\n  name: ${name}\nvalue: ${value}`;
}
