import type { Host } from '../session/host.ts';

/** A host whose swap is a new invocation that resumes the conversation, which reaches any model on any server. */
export function resumingHost(host: Host): Host {
  const overrides: Pick<Host, 'prospect' | 'swap' | 'restore' | 'promptAfterSwap'> = {
    prospect: async (executor, settings) => {
      const prospect = await host.prospect(executor, settings);
      return {
        ...prospect,
        // Another server's model names are its own.
        ...(settings.executor_provider && {
          warnings: [],
          executor: { ...prospect.executor, resolved: executor.model },
        }),
        swap: { unpinned: null, appliesEffort: true, inherits: true, sameTurn: false },
        reachesProvider: true,
        own: null,
        hostPid: process.pid,
      };
    },
    swap: async () => null,
    restore: async () => {},
    promptAfterSwap: async (text) => text,
  };
  return Object.assign(Object.create(host), overrides);
}
