// The entry point of the bundle that handles every Codex hook.
import { runHook } from '../../shared/hooks/process.ts';
import { codexAdapter } from './hooks/adapter.ts';

void runHook(codexAdapter());
