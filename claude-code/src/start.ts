import { join } from 'node:path';
import { runCached } from '../../shared/system/code-cache.ts';
import { claudeHome } from './features.ts';

runCached(join(__dirname, 'hook.cjs'), claudeHome());
