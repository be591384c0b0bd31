import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { listen } from './loopback.ts';
import { findMoto } from './programs.ts';
import { Workspace } from './workspace.ts';

export interface AwsCall {
  /** As IAM names it, such as `sqs:SendMessage`. */
  action: string;
  accessKeyId: string;
  region: string;
  path: string;
  body: string;
}

export interface Answer {
  status: number;
  /** Text, or else JSON. */
  body: unknown;
}

export interface Aws {
  endpoint: string;
  /** In order of arrival. */
  calls: AwsCall[];
  /** May be replaced at any time. A call that it does not answer goes to moto. */
  answer(call: AwsCall): Answer | undefined;
  close(): Promise<void>;
}

/** moto on loopback, behind a relay that records calls and may answer them itself. */
export async function startAws(): Promise<Aws> {
  const python = await findMoto();
  const workspace = new Workspace();
  workspace.start(python, ['-m', 'moto.server', '--host', '127.0.0.1', '--port', '0']);
  const moto = await addressOf(workspace);
  let last: Promise<unknown> = Promise.resolve();

  const answer = async (request: IncomingMessage): Promise<Answer> => {
    const call = callOf(request, await text(request));
    aws.calls.push(call);
    const own = aws.answer(call);
    if (own) return own;
    const forward = async (): Promise<Answer> => {
      const headers = Object.entries(request.headers).filter(([name]) =>
        /^(x-amz-|authorization|content-type)/.test(name),
      );
      const init = { method: request.method, headers: headers as [string, string][], body: call.body || undefined };
      const reply = await fetch(`${moto}${call.path}`, init);
      return { status: reply.status, body: await reply.text() };
    };
    // moto's threads share their data without locks, so it gets one call at a time.
    const result = last.then(forward);
    last = result.catch(() => {});
    return result;
  };
  const listener = await listen(
    createServer({ keepAliveTimeout: 600_000 }, (request, response) =>
      answer(request).then(
        ({ status, body }) => response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body)),
        () => response.destroy(),
      ),
    ),
  );
  const aws: Aws = {
    endpoint: `http://127.0.0.1:${listener.port}`,
    calls: [],
    answer: () => undefined,
    close: () => listener.close().then(() => workspace.close()),
  };
  return aws;
}

async function addressOf(workspace: Workspace): Promise<string> {
  for (; ; await sleep(50)) {
    workspace.check();
    const address = /Running on (http:\/\/127\.0\.0\.1:\d+)/.exec(
      readFileSync(join(workspace.dir, 'python.log'), 'utf8'),
    );
    if (address?.[1]) return address[1];
  }
}

function callOf({ headers, url: path = '/' }: IncomingMessage, body: string): AwsCall {
  const [accessKeyId = '', , region = '', service] =
    /Credential=([^,]+)/.exec(headers.authorization ?? '')?.[1]?.split('/') ?? [];
  const name =
    service === 'eks'
      ? 'DescribeCluster'
      : (String(headers['x-amz-target']).split('.')[1] ?? new URLSearchParams(body).get('Action'));
  return { action: `${service}:${name}`, accessKeyId, region, path, body };
}
