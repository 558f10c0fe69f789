// Bundles the hooks, the plan server and the command line, so that an installed plugin needs no node_modules.
import { dirname } from 'node:path';
import { type BuildOptions, build } from 'esbuild';
import { licences } from './licences.ts';
import { type Files, GENERATED } from './plugin-files.ts';
import { standIns } from './stand-ins.ts';

const FOR_NODE: BuildOptions = {
  platform: 'node',
  target: 'node20.19',
  format: 'cjs',
  minify: true,
  // jsonc-parser's `main` is a UMD file that cannot be bundled.
  mainFields: ['module', 'main'],
  external: ['bufferutil', 'utf-8-validate'],
};

export const AS_A_HOOK: BuildOptions = { ...FOR_NODE, plugins: [standIns] };

const BUNDLES: Record<string, BuildOptions> = {
  'claude-code/dist/hook.cjs': { ...AS_A_HOOK, entryPoints: ['claude-code/src/hook.ts'] },
  'claude-code/dist/start.cjs': { ...FOR_NODE, entryPoints: ['claude-code/src/start.ts'] },
  'claude-code/dist/module.js': { format: 'esm', entryPoints: ['claude-code/src/module/register.ts'] },
  'scripts/dist/prewalk.cjs': {
    ...FOR_NODE,
    entryPoints: ['scripts/prewalk.ts'],
    banner: { js: `#!/usr/bin/env node\n// ${GENERATED}` },
    alias: { yargs: './node_modules/yargs/index.cjs' },
  },
  'codex/dist/hook.cjs': { ...AS_A_HOOK, entryPoints: ['codex/src/hook.ts'] },
  'codex/dist/plan-server.cjs': { ...FOR_NODE, entryPoints: ['codex/src/plan-server.ts'] },
  'codex/dist/start.cjs': { ...FOR_NODE, entryPoints: ['codex/src/start.ts'] },
};

/**
 * Escapes every character outside ASCII. esbuild leaves them in regular expressions, and a single one makes Node decode
 * the whole bundle more slowly.
 */
const escapeToAscii = (code: string): string =>
  code.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

export async function bundles(root: string): Promise<Files> {
  const files: Files = {};
  for (const [outfile, options] of Object.entries(BUNDLES)) {
    const banner = { js: `// ${GENERATED}` };
    const { outputFiles, metafile } = await build({
      absWorkingDir: root,
      bundle: true,
      outfile,
      banner,
      ...options,
      write: false,
      metafile: true,
    });
    const code = outputFiles[0]?.text ?? '';
    files[outfile] = outfile.endsWith('hook.cjs') ? escapeToAscii(code) : code;
    const packaged = Object.keys(metafile.inputs).filter((input) => input.startsWith('node_modules/'));
    if (packaged.length > 0) files[`${dirname(outfile)}/LICENSES.txt`] = licences(root, packaged);
  }
  return files;
}
