import { caching, createClient, fetchTransport, isNotFound, kinds } from '../../../kube.web.ts';

/** Uses the client inside workerd, and answers with what it saw. */
export default {
  async fetch(_request: Request, env: Record<'SERVER' | 'TOKEN' | 'NAMESPACE', string>): Promise<Response> {
    const client = createClient(fetchTransport({ server: env.SERVER, token: async () => env.TOKEN, maxPending: 6 }));
    const secrets = client.resource(kinds.Secret, env.NAMESPACE);
    const { resourceVersion } = await secrets.list();
    const events = secrets.watch({ resourceVersion })[Symbol.asyncIterator]();
    const firstEvent = events.next();
    await Promise.all(
      Array.from({ length: 20 }, (_, index) =>
        secrets.apply(
          { apiVersion: 'v1', kind: 'Secret', metadata: { name: `s${index}` } },
          { fieldManager: 'worker' },
        ),
      ),
    );
    const event = (await firstEvent).value.type;
    await events.return?.();

    const stop = new AbortController();
    const cached = await client
      .wrap(caching({ signal: stop.signal }))
      .resource(kinds.Secret, env.NAMESPACE)
      .listAll();
    stop.abort();
    const accounts = await client.resource(kinds.ServiceAccount, env.NAMESPACE).listAll({ watchList: true });
    return Response.json({
      runtime: navigator.userAgent,
      event,
      cached: cached.length,
      accounts: accounts.length,
      missing: await secrets.get('absent').catch(isNotFound),
      redirected: await secrets.get('moved').catch((error) => error.status),
      stalled: await secrets.get('stalled', { timeoutMs: 100 }).catch((error) => error.code),
    });
  },
};
