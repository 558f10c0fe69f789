// Reads a file that the user wrote by hand, and reports each fault with the file's name and line.
import { type Node, type ParseError, parse, parseTree, printParseErrorCode } from 'jsonc-parser';
import { messageOf, UserError } from '../system/errors.ts';
import { readText } from '../system/files.ts';

export type KeyPath = readonly PropertyKey[];

/** Throws a `SyntaxProblem` for text that does not parse. */
export type Parser = (text: string) => unknown;

export class SyntaxProblem extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

/** A parsed file. `fault` builds an error that names the file, the key and its line. */
export interface Document {
  value: unknown;
  fault(path: KeyPath, problem: string): UserError;
}

const lineAt = (text: string, offset: number): number => text.slice(0, offset).split('\n').length;

/** Finds the first key that appears twice in one object. A JSON parser would silently keep only the last. */
function repeatedKey(node: Node): Node | undefined {
  const keys = node.type === 'object' ? (node.children ?? []).flatMap((entry) => entry.children?.[0] ?? []) : [];
  const repeated = keys.find((key, at) => !isComment(key.value) && keys.findIndex((k) => k.value === key.value) < at);
  return repeated ?? node.children?.map(repeatedKey).find(Boolean);
}

/** Whether a key is a comment. JSON has none, so users write keys such as `_comment`. */
export const isComment = (key: string): boolean => key.startsWith('_comment');

export function parseJsonc(text: string): unknown {
  const errors: ParseError[] = [];
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  const tree = parseTree(text, errors, options);
  const [error] = errors;
  if (error) {
    const cause = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&');
    throw new SyntaxProblem(lineAt(text, error.offset), `Invalid JSON: ${cause.toLowerCase()}.`);
  }
  const twice = tree && repeatedKey(tree);
  if (twice) throw new SyntaxProblem(lineAt(text, twice.offset), `The key "${twice.value}" appears twice.`);
  return parse(text, [], options) ?? {};
}

/** Finds the line of a key by searching for each part of its path in turn. */
function lineOf(text: string, path: KeyPath): number | null {
  let offset = 0;
  for (const key of path.filter((part) => typeof part === 'string')) {
    const name = key.replace(/[^\w]/g, '\\$&');
    const found = text.slice(offset).search(new RegExp(`(?<![\\w-])${name}["']?\\s*[:=\\].]`));
    if (found < 0) return null;
    offset += found;
  }
  return path.length > 0 ? lineAt(text, offset) : null;
}

function syntaxHint(line: string): string {
  if (line.trimStart().startsWith('```')) return ' Remove the Markdown fence around the text.';
  if (/[“”‘’]/.test(line)) return ' Replace the curly quotes with straight ones.';
  return /[\u00A0\u200B\u202F\u3000\uFEFF]/.test(line) ? ' The line has a non-breaking or invisible space.' : '';
}

export function readUserText(file: string): string | null {
  let text: string | null;
  try {
    text = readText(file);
  } catch (error) {
    throw new UserError(`${file} cannot be read: ${messageOf(error)}`);
  }
  if (text?.includes('\0')) throw new UserError(`${file} is not UTF-8 text (it looks like UTF-16). Save it as UTF-8.`);
  return text?.replace(/\r\n?/g, '\n') ?? null;
}

export function readDocument(file: string, parser: Parser): Document | null {
  const text = readUserText(file);
  if (text === null) return null;
  const fault = (path: KeyPath, problem: string): UserError => {
    const line = lineOf(text, path);
    return new UserError(
      `${file}${line ? `, line ${line}` : ''}${path.length ? `, ${path.join('.')}` : ''}: ${problem}`,
    );
  };
  try {
    return { value: parser(text), fault };
  } catch (error) {
    if (!(error instanceof SyntaxProblem)) throw error;
    const hint = syntaxHint(text.split('\n')[error.line - 1] ?? '');
    throw new UserError(`${file}, line ${error.line}: ${error.message}${hint}`);
  }
}
