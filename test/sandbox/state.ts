import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** What another process needs to use a running sandbox. Plain JSON. */
export interface SandboxState {
  dir: string;
  /** Holds `helm` and `kubectl`. */
  bin: string;
  server: string;
  /** PEM text. It is also the server's certificate chain. */
  ca: string;
  certFile: string;
  keyFile: string;
  /** The administrator's token and kubeconfig. */
  token: string;
  kubeconfig: string;
  /** These have no rights until a test binds a role to their name. */
  users: { name: string; token: string }[];
  auditLog: string;
}

export interface KubeconfigOptions {
  server?: string;
  ca?: string;
  token?: string;
  namespace?: string;
}

export function stateFile(state: SandboxState): string {
  return join(state.dir, 'state.json');
}

export function readState(file: string): SandboxState {
  try {
    return JSON.parse(readFileSync(file, 'utf8'));
  } catch (cause) {
    throw new Error(`Cannot read the sandbox at ${file}. Unset DAVIT_SANDBOX or use \`npm run sandbox\`.`, { cause });
  }
}

/** Writes a kubeconfig, by default the administrator's, and returns its path. It goes when the sandbox does. */
export function writeKubeconfig(
  state: Pick<SandboxState, 'dir' | 'server' | 'ca' | 'token'>,
  options: KubeconfigOptions = {},
): string {
  const { dir, server, ca, token, namespace } = { ...state, ...options };
  const name = 'sandbox';
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster: { server, 'certificate-authority-data': Buffer.from(ca).toString('base64') } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
  };
  const file = join(dir, `kubeconfig-${randomUUID().slice(0, 8)}`);
  writeFileSync(file, JSON.stringify(config, null, 2), { mode: 0o600 });
  return file;
}
