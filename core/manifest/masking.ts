import { dump } from 'js-yaml';
import { DavitError } from '../errors.ts';
import { isMap, type JsonMap, valueAt } from '../json.ts';
import type { Unstructured } from '../kube/object.ts';
import { type Allowance, allowanceOf, MAX_BYTES } from './limits.ts';
import { listItems } from './lists.ts';
import { base64OfText, textOfBase64 } from './secret-data.ts';
import { type Section, sectionsOf, splitHeader } from './sections.ts';
import { LAST_APPLIED } from './server-fields.ts';
import { parseDocuments } from './syntax.ts';
import { KUBECTL_SCHEMA } from './yaml-schema.ts';

const MASK = '[redacted]';
const WITHHELD = '# This document is withheld: it cannot be read, so it may hold a Secret.\n';
/** `spec` and `status` are those of a custom resource that is also called Secret. */
const OPEN_FIELDS = ['apiVersion', 'kind', 'metadata', 'type', 'immutable', 'spec', 'status'];
/** How Go prints bytes, as the API server does when it refuses a value of a Secret. */
const GO_BYTES = /(?<=\[\](?:byte|uint8)\{)0x[\da-fx, ]+/g;

/**
 * Removes the values of Secrets from any text. So that a value such as `1` or `admin` does not garble every message,
 * one of under 8 characters is matched only as a whole word, and one of under 4 only between quotes.
 */
export class Redactor {
  private readonly unread: Unstructured[] = [];
  private readonly spellings = new Set<string>();

  constructor(objects: Unstructured[]) {
    this.add(objects);
  }

  add(objects: Unstructured[]): void {
    for (const object of objects) if (object.kind === 'Secret') this.unread.push(object);
  }

  redact(text: string): string {
    for (const secret of this.unread.splice(0)) {
      for (const spelling of valuesOf(secret).flatMap(spellingsOf)) if (spelling) this.spellings.add(spelling);
    }
    // Marking first and replacing afterwards leaves no part of two values that overlap.
    const hidden = new Uint8Array(text.length);
    for (const spelling of this.spellings) {
      for (let start = text.indexOf(spelling); start >= 0; start = text.indexOf(spelling, start + 1)) {
        if (standsOut(text, start, spelling.length)) hidden.fill(1, start, start + spelling.length);
      }
    }
    let result = '';
    let position = 0;
    for (let start = hidden.indexOf(1); start >= 0; start = hidden.indexOf(1, position)) {
      result += text.slice(position, start) + MASK;
      const end = hidden.indexOf(0, start);
      position = end < 0 ? text.length : end;
    }
    return (result + text.slice(position)).replace(GO_BYTES, MASK);
  }
}

/** Those of a Secret that hold values. A misspelt `stringData` does too, and a failed revision's record keeps it. */
export function secretFieldsOf(secret: JsonMap): string[] {
  return Object.keys(secret).filter((field) => !OPEN_FIELDS.includes(field));
}

function valuesOf(secret: Unstructured): string[] {
  const others = secretFieldsOf(secret).filter((field) => field !== 'data');
  return [
    ...leavesOf(secret.data).flatMap((encoded) => [encoded, ...withEmbedded(textOfBase64(encoded) ?? '')]),
    ...leavesOf(others.map((field) => secret[field])).flatMap((plain) => [base64OfText(plain), ...withEmbedded(plain)]),
  ];
}

/**
 * The text, and its base64 when it is part of something longer, such as `user:password`. That has three spellings, by
 * where the text starts, and the first and last groups of each depend on its neighbours.
 */
function withEmbedded(text: string): string[] {
  const middles = ['', 'a', 'aa'].map((lead) => base64OfText(lead + text).slice(lead ? 4 : 0, -4));
  return [text, ...middles.filter((middle) => middle.length >= 8)];
}

function leavesOf(value: unknown): string[] {
  if (value === null || value === undefined) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(leavesOf) : [String(value)];
}

function spellingsOf(value: string): string[] {
  const lines = value.split(/[\r\n]/).map((line) => line.trim());
  return [value, value.trim(), ...lines.filter((line) => line.length >= 4)].flatMap((text) => {
    const escaped = jsonEscaped(text);
    const byGo = escaped.replace(/[<>&]/g, (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`);
    // The server quotes a refused patch, which is JSON already, so it is escaped twice.
    return [text, escaped, byGo, jsonEscaped(escaped), jsonEscaped(byGo), yamlEscaped(text)];
  });
}

function jsonEscaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** As in a diff. For printable ASCII, YAML's escapes are JSON's. */
function yamlEscaped(text: string): string {
  if (!/[^ -~\n]/.test(text)) return text;
  return dump(text, { forceQuotes: true, quoteStyle: 'double', lineWidth: -1 }).slice(1, -2);
}

function standsOut(text: string, start: number, length: number): boolean {
  if (length >= 8) return true;
  const before = text.slice(Math.max(0, start - 2), start);
  const after = text.slice(start + length, start + length + 2);
  if (length < 4) return /["']$/.test(before) && /^\\?["']/.test(after);
  return !/(?<!\\)[a-z\d]$/i.test(before) && !/^[a-z\d]/i.test(after);
}

/** A Secret, or a list that holds one, with its values masked and its keys kept. Anything else is returned as it is. */
export function maskObject<Masked extends JsonMap>(object: Masked): Masked {
  const items = listItems(object);
  if (items) {
    const masked = items.map((item) => (isMap(item) ? maskObject(item) : item));
    return masked.some((item, index) => item !== items[index]) ? { ...object, items: masked } : object;
  }
  if (object.kind !== 'Secret') return object;
  const secret: JsonMap = { ...object };
  for (const field of secretFieldsOf(secret)) secret[field] = maskValues(secret[field]);
  const annotations = valueAt(object, 'metadata', 'annotations');
  if (isMap(object.metadata) && isMap(annotations) && LAST_APPLIED in annotations) {
    secret.metadata = { ...object.metadata, annotations: { ...annotations, [LAST_APPLIED]: MASK } };
  }
  return secret as Masked;
}

/** A record's manifest or hook with its Secrets masked, and every other document byte for byte. */
export function maskManifest(text: string): string {
  const allowance = allowanceOf(MAX_BYTES);
  return Array.from(sectionsOf(text), (section) => maskSection(section, allowance)).join('');
}

function maskSection({ marker, header, body, line }: Section, allowance: Allowance): string {
  // The comments above a Secret go with those inside it, since either may repeat a value.
  const { source } = splitHeader(header);
  const opening = (marker && '---\n') + (source ? `# Source: ${source}\n` : '');
  let values: unknown[];
  try {
    values = Array.from(parseDocuments(body, { file: 'manifest', line }, allowance), ({ value }) => value);
  } catch (error) {
    if (error instanceof DavitError) return opening + WITHHELD;
    throw error;
  }
  const objects = values.filter((value) => value !== null);
  if (!objects.every(hasKind)) return opening + WITHHELD;
  const masked = objects.map(maskObject);
  if (masked.every((object, index) => object === objects[index])) return marker + header + body;
  return opening + masked.map((object) => dump(object, { schema: KUBECTL_SCHEMA, lineWidth: -1 })).join('---\n');
}

/** A document without a kind may be the second half of a Secret. */
function hasKind(value: unknown): value is JsonMap {
  return isMap(value) && typeof value.kind === 'string' && (listItems(value) ?? []).every(hasKind);
}

/** Chart values with every leaf masked. A null stays, because it removes a default and holds nothing. */
export function maskValues(values: JsonMap): JsonMap;
export function maskValues(values: unknown): unknown;
export function maskValues(values: unknown): unknown {
  if (Array.isArray(values)) return values.map((item) => maskValues(item));
  if (isMap(values)) return Object.fromEntries(Object.entries(values).map(([key, item]) => [key, maskValues(item)]));
  return values === null || values === undefined ? values : MASK;
}

/** A copy of JSON with every string in it redacted, since a Secret's value may be repeated in any other object. */
export function redactStrings<Value>(value: Value, redactor: Pick<Redactor, 'redact'>): Value {
  if (typeof value === 'string') return redactor.redact(value) as Value;
  if (Array.isArray(value)) return value.map((item) => redactStrings(item, redactor)) as Value;
  if (!isMap(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [key, redactStrings(child, redactor)]),
  ) as Value;
}
