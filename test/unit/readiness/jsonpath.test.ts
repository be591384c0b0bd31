import { describe, expect, test } from 'vitest';
import { parseExpression } from '../../../core/readiness/expression.ts';
import { PathWalker } from '../../../core/readiness/jsonpath.ts';
import { compare } from '../../../core/readiness/jsonpath-values.ts';

const select = (path: string, root: unknown) => new PathWalker().select(parseExpression(`${path} == 0`).path, root);

const status = {
  phase: 'Up',
  none: null,
  'a.b': 'one key',
  'with space': 1,
  a: { b: 'nested' },
  list: [10, 20, 30, 40],
  nodes: [
    { name: 'x', load: 1, most: 2, tags: ['p', 'q'] },
    { name: 'y)]}', load: 2.5, most: 2, tags: [], spare: false },
    { name: 'z', tags: ['r'] },
  ],
};

describe('paths', () => {
  test.each<[string, unknown[]]>([
    ['{.phase}', ['Up']],
    ['{ $.phase }', ['Up']],
    ['{.none}', [null]],
    ['{.a\\.b}', ['one key']],
    ["{['a\\.b']}", ['one key']],
    ["{['a.b']}", ['nested', 'one key']],
    ['{["with space"]}', [1]],
    ['{.list[-1]}', [40]],
    ['{.list[1:3]}', [20, 30]],
    ['{.list[::2]}', [10, 30]],
    ['{.list[2:99]}', [30, 40]],
    ['{.list[3, 0:2]}', [40, 10, 20]],
    ['{.a.*}', ['nested']],
    ['{..load}', [1, 2.5]],
    ['{.nodes[*].tags[*]}', ['p', 'q', 'r']],
    ['{.nodes[?(@.spare)].load}', [2.5]],
    ['{.nodes[?(@.name == "y)]}")].load}', [2.5]],
    ['{.nodes[?(@.load > @.most)].load}', [2.5]],
    ['{.nodes[?(@.load != 1)].load}', [2.5]],
    ['{.nodes[?(@.tags[*] == "q")].name}', ['x']],
    ['{.nodes[?(@.tags[?(@ == "r")])].name}', ['z']],
  ])('%s selects %j', (path, expected) => {
    expect(select(path, status)).toEqual(expected);
  });

  test.each([
    '{.absent.deeper}',
    '{.none.deeper}',
    '{.list[4]}',
    '{.list[-5]}',
    '{.list[3:1]}',
    '{.list.length}',
    '{.phase[0]}',
    '{.phase.*}',
    '{.a[*]}',
    '{.a[?(@.b)]}',
    '{.constructor}',
    '{.__proto__}',
  ])('%s selects nothing', (path) => {
    expect(select(path, status)).toEqual([]);
  });

  test('descends deeper than the call stack goes', () => {
    let root: unknown = { leaf: 1 };
    for (let depth = 0; depth < 20_000; depth++) root = [root];
    expect(select('{..leaf}', root)).toEqual([1]);
  });
});

describe('expressions', () => {
  test.each<[string, unknown]>([
    ['Ready', 'Ready'],
    ['True', 'True'],
    ['v1.2.3', 'v1.2.3'],
    ['true', true],
    ['false', false],
    ['"true"', 'true'],
    ['""', ''],
    ["'a == b'", 'a == b'],
    ['"a\\"\\n\\u00e9"', 'a"\né'],
    ['-1.5', -1.5],
    ['9007199254740993', 9007199254740993n],
  ])('reads the value %s', (text, value) => {
    expect(parseExpression(`{.a}==${text}`).value).toBe(value);
  });

  test.each([
    ['', 'expected "{" at the end'],
    ['.a == 1', 'expected "{" at character 1'],
    ['{a} == 1', 'expected a path'],
    ['{range .a[*]}{.b}{end} == 1', 'expected a path'],
    ['{.a == 1', 'expected "}"'],
    ['{.a.} == 1', 'name of a field'],
    ['{.a..} == 1', 'name of a field'],
    ['{.a[]} == 1', 'expected an index'],
    ['{.a[0} == 1', 'expected "]"'],
    ['{.a[::0]} == 1', 'above 0'],
    ['{.a[?(@.b == Ready)]} == 1', 'a quoted string'],
    ['{.a[?(@.b =~ "x")]} == 1', 'expected one of'],
    ['{.a[?(@.b == 1 && @.c == 2)]} == 1', 'no && or ||'],
    ['{.a[?(1)]} == 1', 'expected an operator'],
    ['{.a}', 'expected an operator'],
    ['{.a} = 1', 'expected one of == != < <= > >= at character 6'],
    ['{.a} === 1', 'expected one of'],
    ['{.a} ==', 'expected a string'],
    ['{.a} == {.b}', 'expected a string'],
    ['{.a} == "x', 'unclosed quote'],
    ['{.a} == "\\q"', 'unknown escape'],
    ['{.a} == 1 && {.b} == 2', 'more follows'],
    ['{.a} == null', 'null cannot be compared'],
    ['{.a} > Ready', 'needs an unquoted number'],
    ['{.a} <= true', 'needs an unquoted number'],
    [`{${'[?(@'.repeat(9)}${')]'.repeat(9)}} == 1`, 'nested more than 8'],
    [`{.a} == ${'x'.repeat(1000)}`, 'longer than 1000'],
  ])('refuses case %#', (text, cause) => {
    expect(() => parseExpression(text)).toThrow(cause);
  });
});

test.each<[unknown, unknown, string]>([
  [1, 2n, '!= < <='],
  [2, 2n, '== <= >='],
  [2.5, 2n, '!= > >='],
  [9007199254740993n, 9007199254740992n, '!= > >='],
  ['10', 9, '!= > >='],
  [3, '3', '== <= >='],
  ['1.10', '1.1', '!= > >='],
  ['', 0, '!='],
  ['50%', 50, '!='],
  ['True', true, '=='],
  [false, 'False', '=='],
  ['Unknown', false, '!='],
  ['True', 'true', '!= < <='],
  [1, true, '!='],
  [null, 1, ''],
  [undefined, 'a', ''],
  [[1], 1, ''],
  [{}, 'a', ''],
])('%o and %o satisfy "%s"', (left, right, expected) => {
  const operators = ['==', '!=', '<', '<=', '>', '>='] as const;
  expect(operators.filter((operator) => compare(left, operator, right)).join(' ')).toBe(expected);
});
