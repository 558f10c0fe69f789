// Changes one value in the user's presets, and leaves the rest of their text as they wrote it.
import { isUtf8 } from 'node:buffer';
import { accessSync, constants, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { applyEdits, modify } from 'jsonc-parser';
import type { AutoMode } from '../machine/state/settings.ts';
import { cannotWrite, writeWhole } from '../store/write.ts';
import { UserError } from '../system/errors.ts';
import { isObject } from '../system/files.ts';
import { type Parser, SyntaxProblem } from './document.ts';
import { defaultOf, type PresetFile, presetName } from './preset-file.ts';
import { type PresetSource, readUserFile } from './presets.ts';

const TOML_AUTO = /(auto["']?[ \t]*=[ \t]*)(?:("{3}|'{3}|["'])[^"']*\2|true|false)/g;
/** Matches the comments at the top of a file that a blank line follows. A new key goes below them. */
const TOML_HEADER = /^(?:(?:#.*\r?\n)+\r?\n)?/;

/** Returns the path to each table below this value. */
function tablesIn(value: unknown): string[][] {
  const entries = isObject(value) ? Object.entries(value).filter(([, inner]) => isObject(inner)) : [];
  return entries.flatMap(([key, inner]) => [[key], ...tablesIn(inner).map((path) => [key, ...path])]);
}

/** Returns the path of the `auto` key that is in effect: the default preset's if it has one, or else the top-level one. */
function decidingPath(user: PresetFile | null, value: unknown): string[] {
  const name = defaultOf(user);
  if (name === undefined || !user?.presets.get(name)?.auto) return ['auto'];
  const table = tablesIn(value).find(([top, ...rest]) => top === 'presets' && presetName(rest.join('.')) === name);
  return [...(table ?? []), 'auto'];
}

/** Returns a copy of `table` with `value` at the path. */
function withValue(table: unknown, [key, ...rest]: string[], value: string): unknown {
  if (key === undefined) return value;
  const entries = isObject(table) ? table : {};
  return { ...entries, [key]: withValue(entries[key], rest, value) };
}

/** Returns the edited text as a list of one, to match `tomlEdits`. */
function jsonEdits(text: string, path: string[], mode: AutoMode, eol: string): string[] {
  if (!text.trim()) return [`{${eol}  "auto": "${mode}"${eol}}${eol}`];
  // The library's own formatting would also change the user's neighbouring lines, so a new key is indented here.
  const edits = modify(text, path, mode, { getInsertionIndex: () => 0 }).map((edit) => {
    if (edit.length > 0) return edit;
    const [newLine = ' '] = /^(?:\r\n?|\n)[ \t]*/.exec(text.slice(edit.offset)) ?? [];
    const { content } = edit;
    return { ...edit, content: content.startsWith('{') ? `${content}${eol}` : `${newLine}${content}` };
  });
  return [applyEdits(text, edits)];
}

/** Returns candidate texts: one for each match of the key, then one with a new key. The caller parses them to pick one. */
function tomlEdits(text: string, _path: string[], mode: AutoMode, eol: string): string[] {
  const replaced = Array.from(text.matchAll(TOML_AUTO), ({ 0: found, 1: key, 2: quote = '"', index }) =>
    [text.slice(0, index), key, quote, mode, quote, text.slice(index + found.length)].join(''),
  );
  return [...replaced, text.replace(TOML_HEADER, `$&auto = "${mode}"${eol}`)];
}

/** Returns undefined for text that does not parse. */
function tryParse(parser: Parser, text: string): unknown {
  try {
    // The copy has ordinary prototypes, which a parser's tables need not have.
    return structuredClone(parser(text.replace(/\r\n?/g, '\n')));
  } catch (error) {
    if (error instanceof SyntaxProblem) return undefined;
    throw error;
  }
}

function writePresets(file: string, text: string): void {
  try {
    if (existsSync(file)) {
      // A rename would replace a file that its owner has made read-only.
      accessSync(file, constants.W_OK);
      writeWhole(file, text);
    } else {
      mkdirSync(dirname(file), { recursive: true });
      // This follows a link whose target is not there yet.
      writeFileSync(file, text);
    }
  } catch (error) {
    throw cannotWrite(file, error);
  }
}

/** Makes `mode` the user's automatic mode. A file with a fault is left alone, and the error names the place. */
export async function saveAuto(source: PresetSource, mode: AutoMode): Promise<void> {
  const { presetFile: file } = source;
  const user = await readUserFile(source);
  const bytes = user ? readFileSync(file) : Buffer.alloc(0);
  if (!isUtf8(bytes)) throw new UserError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  const [, mark = '', text = ''] = /^(\uFEFF?)(.*)$/s.exec(bytes.toString()) ?? [];
  const parser = await source.presetParser();
  const before = tryParse(parser, text);
  const path = decidingPath(user, before);
  const wanted = withValue(before, path, mode);
  const edits = (file.endsWith('.toml') ? tomlEdits : jsonEdits)(text, path, mode, /\r\n?|\n/.exec(text)?.[0] ?? '\n');
  // An edit is used only if it parses to the old settings with just this one value changed.
  const edited = [text, ...edits].find((each) => isDeepStrictEqual(tryParse(parser, each), wanted));
  if (edited === undefined) throw new UserError(`${file} cannot be edited safely. Set ${path.join('.')} by hand.`);
  if (edited !== text) writePresets(file, mark + edited);
}
