import { join } from 'node:path';
import { runCached } from '../../shared/code-cache.ts';
import { hookKind } from '../../shared/runtime/hook-arguments.ts';
import { readPayload } from '../../shared/runtime/hook-input.ts';
import { codexHome } from './features.ts';
import { isIdleRead } from './hooks/idle-read.ts';

const home = codexHome();
if (hookKind() !== 'tool' || !isIdleRead(home, readPayload)) runCached(join(__dirname, 'hook.cjs'), home);
