// @ts-check

/**
 * Waits as usual, and also until someone has annotated each Deployment `example.com/approved: yes`. `no` fails the
 * run. Choose it with `--wait=approval`.
 *
 * @param {import('davit').PluginKit} kit
 * @returns {import('davit').Waiter}
 */
export default function approval(kit) {
  const usual = kit.waiter('watcher');
  return {
    ...usual,
    name: 'approval',
    judge(object, context) {
      const answer = object.metadata.annotations?.['example.com/approved'];
      if (object.kind !== 'Deployment' || answer === 'yes') return usual.judge(object, context);
      return answer === 'no'
        ? { state: 'failed', reason: 'rejected' }
        : { state: 'pending', reason: 'not approved yet' };
    },
  };
}
