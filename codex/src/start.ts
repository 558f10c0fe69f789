// The file that Node is started with. It runs the hook's bundle through V8's code cache, which starts faster.
import { join } from 'node:path';
import { runCached } from '../../shared/system/code-cache.ts';
import { codexHome } from './features.ts';

runCached(join(__dirname, 'hook.cjs'), codexHome());
