// Collects the licences of the packages that are bundled.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GENERATED } from './plugin-files.ts';

/** This package's data reaches the bundles through a generated file, so it is not among their inputs. */
const PRICES = 'node_modules/@pydantic/genai-prices';

function noticeOf(root: string, folder: string): string {
  const { name, license } = JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'));
  const file = readdirSync(join(root, folder)).find((entry) => /^licen[cs]e/i.test(entry));
  const text = file ? readFileSync(join(root, folder, file), 'utf8') : 'The package ships no licence file.';
  return `## ${name} (${license})\n\n${text.replaceAll('\r\n', '\n').trim()}\n`;
}

/** Returns the licences of the packages that a bundle's input files come from, as one text. */
export function licences(root: string, inputs: string[]): string {
  const folders = inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []);
  const notices = [...new Set([PRICES, ...folders])].sort().map((folder) => noticeOf(root, folder));
  return [`The packages in this folder's bundles. ${GENERATED}\n`, ...notices].join('\n');
}
