// Reads the two things that prewalk needs from what a user types: a bare approval, and item numbers.

import { once } from '../system/once.ts';

const APPROVALS = `ok|okay|k|y|yes|yep|yeah|yup|sure|go|go ahead|go on|go for it|continue|proceed|carry on|keep going|approve|
approved|i approve|accept|accepted|agreed|confirm|confirmed|lgtm|sgtm|looks good|looks good to me|looks fine|looks great|
sounds good|sounds great|sure thing|that works|works for me|start|implement it|do that|okey|
all good|good|great|perfect|fine|alright|do it|ship it|lets go|lets do it|hand off|handoff|+1|👍|👌|✅|🚀|
继续|继续吧|繼續|好|好的|可以|行|同意|批准|没问题|开始|开始吧|はい|続けて|続けてください|続行|了解|お願いします|네|좋아요|계속|진행|
да|ок|давай|продолжай|хорошо|sí|si|vale|adelante|continúa|continuar|sim|oui|daccord|vas y|continuez|ja|weiter|passt|mach weiter`;
const COURTESIES = [
  'please',
  'pls',
  'thanks',
  'thx',
  'plan',
  'the plan',
  'with the plan',
  'thank you',
  'now',
  'then',
  'and',
  '请',
  '谢谢',
];
const LONGEST_APPROVAL = 80;

const squeezed = (text: string): string =>
  text.replace(/[\s.,!;'‘’"“”*`~。、–—\u200B-]|:-?\)|\uFE0F|\p{Emoji_Modifier}/gu, '');
const phrases = once(() => [
  ...APPROVALS.split('|').map((phrase) => ({ text: squeezed(phrase), approves: true })),
  ...COURTESIES.map((phrase) => ({ text: squeezed(phrase), approves: false })),
]);

/** Whether the words say "go on" and nothing else. */
export function isApproval(text: string): boolean {
  if (text.trim().length > LONGEST_APPROVAL) return false;
  const words = text
    .normalize('NFKC')
    .toLowerCase()
    .split(/[\s.,!;。、-]+|(?=\p{Emoji_Presentation})|(?<=\p{sc=Han})/u);
  const pieces = words.map(squeezed).filter(Boolean);
  // For each count of pieces that whole phrases cover: whether one of them approves.
  const covered = new Map([[0, false]]);
  for (let from = 0; from < pieces.length; from++) {
    for (let to = from + 1; covered.has(from) && to <= Math.min(from + 4, pieces.length); to++) {
      const said = pieces.slice(from, to).join('');
      const phrase = phrases().find((one) => one.text === said);
      if (phrase) covered.set(to, Boolean(covered.get(to) || covered.get(from) || phrase.approves));
    }
  }
  return covered.get(pieces.length) ?? false;
}

const NUMBER_OR_RANGE =
  /(?<![a-z\d_]|\d\.)(?:item|task|step|no)?(\d{1,4})(?:st|nd|rd|th)?(?: ?(?:[-‐‑−–—~到至]|\.\.|to|through|thru) ?#?(\d{1,4})(?:st|nd|rd|th)?)?(?![a-z\d_]|\.\d)/gi;

/** Whether the words hold an item's number in digits, alone or within a range. */
export function mentionsNumber(text: string, number: number): boolean {
  return [...text.normalize('NFKC').matchAll(NUMBER_OR_RANGE)].some(([, first, last = first]) => {
    const [from, to] = [Number(first), Number(last)];
    return number === from || number === to || (from < number && number < to);
  });
}
