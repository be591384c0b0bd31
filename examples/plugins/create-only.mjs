// @ts-check

/**
 * Leaves an object that is annotated `example.com/create-only: "true"` as it is once it exists, as suits a generated
 * password. Choose it with `--strategy create-only`.
 *
 * @param {import('davit').PluginKit} kit
 * @returns {import('davit').Strategy}
 */
export default function createOnly(kit) {
  const usual = kit.strategy('csa-upgrade');
  return {
    ...usual,
    name: 'create-only',
    async apply(subject, context) {
      const { desired, live, adopting } = subject;
      const isFrozen = desired.metadata.annotations?.['example.com/create-only'] === 'true';
      // An object that is being adopted still needs the release's marks.
      return isFrozen && live && !adopting ? live : usual.apply(subject, context);
    },
  };
}
