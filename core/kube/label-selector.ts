type Labels = Record<string, string>;
type Matcher = (labels: Labels) => boolean;

const WORD = String.raw`[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?`;
const KEY = `((?:[a-z0-9][a-z0-9.-]*/)?${WORD})`;
const PRESENCE = new RegExp(String.raw`^(!?)\s*${KEY}$`);
const EQUALITY = new RegExp(String.raw`^${KEY}\s*(==?|!=)\s*(${WORD})?$`);
const MEMBERSHIP = new RegExp(String.raw`^${KEY}\s+(in|notin)\s*\(\s*(${WORD}(?:\s*,\s*${WORD})*)\s*\)$`);

/** Undefined for a selector that is malformed or uses a rare form, such as `>`. The server is the judge of those. */
export function labelMatcher(selector: string): Matcher | undefined {
  const terms = selector.trim() === '' ? [] : selector.split(/,(?![^(]*\))/);
  const matchers = terms.flatMap((term) => termMatcher(term.trim()) ?? []);
  if (matchers.length < terms.length) return undefined;
  return (labels) => matchers.every((matches) => matches(labels));
}

function termMatcher(term: string): Matcher | undefined {
  const [, absent, name] = PRESENCE.exec(term) ?? [];
  if (name) return (labels) => Object.hasOwn(labels, name) === !absent;
  const [, key, operator, list = ''] = EQUALITY.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
  if (!key) return undefined;
  const values = list.split(',').map((value) => value.trim());
  const isNegated = operator === '!=' || operator === 'notin';
  return (labels) => values.some((value) => value === labels[key]) !== isNegated;
}
