import { runHook } from '../../shared/hooks/process.ts';
import { codexAdapter } from './hooks/adapter.ts';

void runHook(codexAdapter());
