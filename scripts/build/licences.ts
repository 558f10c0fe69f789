import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GENERATED } from './plugin-files.ts';

/** Its data is bundled through a generated file, so no input path names it. */
const PRICES = 'node_modules/@pydantic/genai-prices';

function noticeOf(root: string, folder: string): string {
  const { name, license } = JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'));
  const file = readdirSync(join(root, folder)).find((entry) => /^licen[cs]e/i.test(entry));
  const text = file ? readFileSync(join(root, folder, file), 'utf8') : 'The package ships no licence file.';
  return `## ${name} (${license})\n\n${text.replaceAll('\r\n', '\n').trim()}\n`;
}

/** The licences of the packages that a bundle's input files come from. */
export function licences(root: string, inputs: string[]): string {
  const folders = inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []);
  const notices = [...new Set([PRICES, ...folders])].sort().map((folder) => noticeOf(root, folder));
  return [`The packages in this folder's bundles. ${GENERATED}\n`, ...notices].join('\n');
}
