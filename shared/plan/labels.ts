import { once } from '../once.ts';
import { commandsIn } from './commands.ts';
import { isSuite } from './expectation.ts';
import { masked } from './markdown.ts';

const VERIFY = 'verify|verification|验证|驗證|検証|검증';
const OTHER_LABELS =
  'checks?|validate|validation|done when|acceptance(?: criteria)?|校验|检查|檢查|验收|確認|확인|verifica(?:r|ción|ção|re)?|comprobar|comprobación|vérifi(?:er|cation)|(?:über)?prüf(?:en|ung)|verifizier(?:en|ung)|провер(?:ка|ить)';
const ANY_LABEL = `(?:how to )?(?:${VERIFY}|${OTHER_LABELS})(?: (?:with|by|via|using|command))?`;
const COLON = '[*_]{0,2} ?[:：][*_]{0,2}';
/** What sets a label apart from the words before it. Without it, "type check:" would be one. */
const APART = String.raw`(?<=(?:^|[\s*_][-‐‑−–—]{1,2}|[–—;,.(（[|>→，；。、\x60✅✓]|\s(?=[*_]))[\s*_]{0,4})`;

/** Best first. The last two count only before a command. */
const labels = once(() =>
  [
    `${APART}${ANY_LABEL}${COLON}`,
    `(?<![a-z/-])(?:${VERIFY})${COLON}`,
    `${APART}test${COLON}`,
    String.raw`(?:(?<=\S.{0,3})(?<![a-z/-])verify(?: it)?|(?<=\S.{0,3})${APART}verified(?= [wbv])|(?<=\S.{0,3})${APART}check|^verify(?= [wbvu]))(?: with| by(?: running)?| via| using)? (?=\x60)`,
  ].map((pattern) => new RegExp(pattern, 'giu')),
);
/** After a checkbox, any one word will do, which covers the languages not listed. */
const taughtForm = once(() => /(?<=\s[-–—] )\p{L}{1,20} ?[:：] ?(?=`)/gu);
/** So will none, before a suite that ends the line. */
const NO_LABEL = /\s[-–—→] (?=`+\.?$)/gu;

export const LABEL_ALONE = new RegExp(`^[*_]{0,2}${ANY_LABEL}[*_]{0,2}$`, 'iu');
export const SAYS_VERIFY = new RegExp(`${VERIFY}|done when`, 'iu');
export const HOLDS_LABEL = new RegExp(`(?<![a-z])(?:${VERIFY}|${OTHER_LABELS})(?![a-z])`, 'iu');

/** A line's words before its label, and the check after it. */
export function splitAtLabel(line: string, hasBox = false): { title: string; check: string } | null {
  const text = masked(line);
  for (const [rank, pattern] of (hasBox ? [...labels(), taughtForm(), NO_LABEL] : labels()).entries()) {
    const label = [...text.matchAll(pattern)].at(-1);
    if (!label) continue;
    const check = line.slice(label.index + label[0].length).trim();
    if (rank < 2 || commandsIn(check).some((command) => pattern !== NO_LABEL || isSuite(command)))
      return { title: line.slice(0, label.index), check };
  }
  return null;
}

export function startsWithLabel(line: string): boolean {
  const split = splitAtLabel(line);
  return split !== null && !/[\p{L}\p{N}]/u.test(split.title);
}
