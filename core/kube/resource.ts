import { DavitError } from '../errors.ts';
import type { Call, CallOptions } from './call.ts';
import type { KubeClient } from './client.ts';
import { isNotFound } from './errors.ts';
import type { KubeObject, ResourceType } from './object.ts';
import { collectionPath, segment } from './paths.ts';
import { type WatchEvent, watch } from './watch.ts';

export interface Selectors {
  labelSelector?: string;
  fieldSelector?: string;
}

export interface ListOptions extends CallOptions, Selectors {
  /** The size of a page. */
  limit?: number;
  continue?: string;
}

export interface Page<T> {
  items: T[];
  resourceVersion: string;
  continue?: string;
}

export interface WatchOptions extends CallOptions, Selectors {
  /** Take it from a list or a write. Without it the server first sends what exists, in no order. */
  resourceVersion?: string;
  timeoutSeconds?: number;
}

export interface WriteOptions extends CallOptions {
  fieldManager?: string;
  fieldValidation?: 'Strict' | 'Warn' | 'Ignore';
}

export interface ApplyOptions extends WriteOptions {
  fieldManager: string;
  force?: boolean;
}

export interface DeleteOptions extends CallOptions {
  propagation?: 'Background' | 'Foreground' | 'Orphan';
  uid?: string;
  resourceVersion?: string;
}

export interface LogOptions extends CallOptions {
  container?: string;
  tailLines?: number;
  previous?: boolean;
  limitBytes?: number;
}

export interface Patch {
  type: 'json' | 'merge' | 'strategic';
  body: unknown;
}

export type MetadataResource = Pick<
  Resource<KubeObject>,
  'client' | 'type' | 'get' | 'find' | 'list' | 'listAll' | 'watch' | 'patch' | 'delete'
>;

/** The Accept headers for one object and for a list. */
interface View {
  object?: string;
  list?: string;
}

// Plain JSON stays acceptable for aggregated servers that cannot convert.
const METADATA: View = {
  object: 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json',
  list: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json',
};

const PATCH_TYPES: Record<Patch['type'], string> = {
  json: 'application/json-patch+json',
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
};

/** The objects of one type, in one namespace or in all. */
export class Resource<T extends KubeObject> {
  readonly client: KubeClient;
  readonly type: ResourceType;
  readonly #namespace: string | undefined;
  readonly #view: View;

  constructor(client: KubeClient, type: ResourceType, namespace?: string, view: View = {}) {
    this.client = client;
    this.type = type;
    this.#namespace = namespace;
    this.#view = view;
  }

  /** The same objects with only their metadata, under their real apiVersion and kind. */
  metadata(): MetadataResource {
    return new Resource(this.client, this.type, this.#namespace, METADATA);
  }

  async get(name: string, options: CallOptions = {}): Promise<T> {
    return this.#object({ ...options, method: 'GET', path: this.#path(name) });
  }

  async find(name: string, options: CallOptions = {}): Promise<T | undefined> {
    try {
      return await this.get(name, options);
    } catch (error) {
      if (isNotFound(error)) return undefined;
      throw error;
    }
  }

  async list(options: ListOptions = {}): Promise<Page<T>> {
    const { labelSelector, fieldSelector, limit } = options;
    const { items, metadata } = await this.client.json<{ items: T[] | null; metadata: Omit<Page<T>, 'items'> }>(
      collectionPath(this.type, this.#namespace),
      {
        ...options,
        accept: this.#view.list,
        query: { labelSelector, fieldSelector, limit, continue: options.continue },
      },
    );
    return {
      items: (items ?? []).map((item) => this.#typed(item)),
      resourceVersion: metadata.resourceVersion,
      continue: metadata.continue || undefined,
    };
  }

  async listAll(options: ListOptions = {}): Promise<T[]> {
    const pages: T[][] = [];
    let token = options.continue;
    do {
      const page = await this.list({ ...options, continue: token });
      pages.push(page.items);
      token = page.continue;
    } while (token);
    return pages.flat();
  }

  async *watch(options: WatchOptions = {}): AsyncIterable<WatchEvent<T>> {
    const target = { path: collectionPath(this.type, this.#namespace), accept: this.#view.object };
    for await (const { type, object } of watch<T>(this.client, target, options)) {
      yield { type, object: this.#typed(object) };
    }
  }

  async create(object: T, options: WriteOptions = {}): Promise<T> {
    const unrepeatable = !object.metadata.name;
    return this.#write({ method: 'POST', path: this.#home(), body: object, unrepeatable }, options);
  }

  async update(object: T, options: WriteOptions = {}): Promise<T> {
    return this.#write({ method: 'PUT', path: this.#path(object.metadata.name), body: object }, options);
  }

  async patch(name: string, { type, body }: Patch, options: WriteOptions = {}): Promise<T> {
    return this.#write({ method: 'PATCH', path: this.#path(name), contentType: PATCH_TYPES[type], body }, options);
  }

  async apply(object: T, options: ApplyOptions): Promise<T> {
    const path = this.#path(object.metadata.name);
    if (!options.fieldManager)
      throw new DavitError('bad-request', `applying a ${this.type.kind} needs a field manager`);
    const contentType = 'application/apply-patch+yaml';
    return this.#write({ method: 'PATCH', path, contentType, body: object, query: { force: options.force } }, options);
  }

  /** Resolves when the server has accepted the deletion. Finalizers may keep the object for longer. */
  async delete(name: string, options: DeleteOptions = {}): Promise<void> {
    const { propagation: propagationPolicy, uid, resourceVersion } = options;
    const body = {
      apiVersion: 'v1',
      kind: 'DeleteOptions',
      propagationPolicy,
      preconditions: { uid, resourceVersion },
    };
    await this.client.send({ ...options, method: 'DELETE', path: this.#path(name), accept: this.#view.object, body });
  }

  /** The log of a pod's container. */
  async logs(name: string, options: LogOptions = {}): Promise<string> {
    const { container, tailLines, previous, limitBytes } = options;
    const query = { container, tailLines, previous, limitBytes };
    const path = `${this.#path(name)}/log`;
    return (await this.client.send({ ...options, method: 'GET', path, query, accept: '*/*' })).text();
  }

  /** The collection that holds single objects, which never spans namespaces. */
  #home(): string {
    return collectionPath(this.type, this.#namespace ?? '');
  }

  #path(name: string | undefined): string {
    return `${this.#home()}/${segment(`${this.type.kind} name`, name)}`;
  }

  #write(call: Call, { fieldManager, fieldValidation, signal, timeoutMs }: WriteOptions): Promise<T> {
    return this.#object({ ...call, signal, timeoutMs, query: { fieldManager, fieldValidation, ...call.query } });
  }

  async #object(call: Call): Promise<T> {
    return this.#typed(await this.client.call<T>({ ...call, accept: this.#view.object }));
  }

  /** The server leaves the type out of built-in list items, and calls all metadata PartialObjectMetadata. */
  #typed(object: T): T {
    return Object.assign(object, { apiVersion: this.type.apiVersion, kind: this.type.kind });
  }
}
