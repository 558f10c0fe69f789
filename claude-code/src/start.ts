// The file that the hooks run. It loads the hook bundle through V8's code cache, which makes each start faster.
import { join } from 'node:path';
import { runCached } from '../../shared/system/code-cache.ts';
import { claudeHome } from './features.ts';

runCached(join(__dirname, 'hook.cjs'), claudeHome());
