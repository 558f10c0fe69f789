// The entry of the Node bundle, which serves either the hooks module or one command hook.
import { hookKind } from '../../shared/hooks/arguments.ts';
import { runHook } from '../../shared/hooks/process.ts';
import { commandHooks } from './hooks/adapter.ts';
import { SERVES_MODULE } from './module/protocol.ts';

if (hookKind() === SERVES_MODULE) void import('./module-server.ts').then(({ serveModule }) => serveModule());
else void runHook(commandHooks());
