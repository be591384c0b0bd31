import type { HonoRequest } from 'hono';
import * as z from 'zod';
import { type Bundle, bundleOf } from '../core/bundle.ts';
import { DavitError } from '../core/errors.ts';
import { parseJson } from '../core/json.ts';
import type { RunOptions } from '../core/run/options.ts';
import { decodeText } from './scalars.ts';
import { bundleSchema, settingsQuerySchema, settingsSchema, validated } from './schemas.ts';
import { runOptionsOf, SETTINGS_OF, type Settings } from './settings.ts';

const BODY = 'request body';
const driverSchema = z.enum(['scheduler', 'caller']).default('scheduler');
const bodySchema = z.strictObject({ bundle: bundleSchema, options: settingsSchema(SETTINGS_OF.deploy).optional() });
const querySchema = settingsQuerySchema(SETTINGS_OF.deploy);

export interface Submission {
  bundle: Bundle;
  options: Partial<RunOptions>;
  driver: z.infer<typeof driverSchema>;
}

/** Reads a request to deploy. */
export async function readSubmission(request: HonoRequest): Promise<Submission> {
  const { driver, ...query } = queryOf(request);
  const { bundle, options = {} } = await readBody(request, validated(querySchema, query, 'query'));
  return {
    bundle,
    options: runOptionsOf(options, (name) => name),
    driver: validated(driverSchema, driver, 'query: driver'),
  };
}

function queryOf(request: HonoRequest): Record<string, string> {
  const [repeated] = Object.entries(request.queries()).find(([, values]) => values.length > 1) ?? [];
  if (repeated) throw new DavitError('invalid-input', `query: ${JSON.stringify(repeated)} is given more than once`);
  return request.query();
}

async function readBody(request: HonoRequest, query: Settings): Promise<{ bundle: Bundle; options?: Settings }> {
  const type = request.header('content-type')?.split(';')[0]?.trim().toLowerCase();
  if ((type !== 'application/json' && type !== 'application/yaml') || request.header('content-encoding')) {
    throw new DavitError('unsupported-body', 'send application/json or application/yaml, with no Content-Encoding');
  }
  const text = decodeText(await request.arrayBuffer(), BODY);
  if (type === 'application/yaml') return { bundle: bundleOf([{ name: BODY, text }]), options: query };
  const [misplaced] = Object.keys(query);
  if (misplaced) throw new DavitError('invalid-input', `query: with a JSON body, ${misplaced} belongs in its options`);
  return validated(bodySchema, jsonOf(text), BODY);
}

function jsonOf(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    // The parser's message would quote the body, which may hold Secrets.
    throw new DavitError('invalid-input', `${BODY} is not valid JSON`);
  }
}
