// Writes every generated file. With --check, changes nothing and fails if one is out of date.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readText } from '../shared/system/files.ts';
import { bundles } from './build/bundles.ts';
import { claudePlugin } from './build/claude-plugin.ts';
import { codexPlugin } from './build/codex-plugin.ts';
import type { Files } from './build/plugin-files.ts';
import { listPrices } from './build/prices.ts';
import { ROOT } from './root.ts';

function emit(files: Files): void {
  for (const [name, text] of Object.entries(files)) {
    const file = join(ROOT, name);
    if (readText(file) === text) continue;
    if (process.argv.includes('--check')) {
      console.error(`${name} is out of date. Run: npm run bundle`);
      process.exitCode = 1;
    } else {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    }
  }
}

emit({ 'shared/cost/list-prices.generated.json': listPrices(ROOT) });
emit({ ...claudePlugin(ROOT), ...codexPlugin(ROOT), ...(await bundles(ROOT)) });
