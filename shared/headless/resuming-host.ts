import type { Host } from '../runtime/host.ts';

/** A host whose swap is a new invocation that resumes the conversation, which reaches any model on any server. */
export function resumingHost(host: Host): Host {
  const overrides: Pick<Host, 'endsTurns' | 'offer' | 'begin' | 'restore'> = {
    endsTurns: true,
    offer: async (executor, settings) => {
      const offer = await host.offer(executor, settings);
      return {
        ...offer,
        // Another server's model names are its own.
        ...(settings.executor_provider && {
          warnings: [],
          executor: { ...offer.executor, resolved: executor.model },
        }),
        swap: { unpinned: null, appliesEffort: true, inherits: true },
        reachesProvider: true,
        own: null,
        hostPid: process.pid,
      };
    },
    begin: async () => 'now',
    restore: async () => ({ lingers: false }),
  };
  return Object.assign(Object.create(host), overrides);
}
