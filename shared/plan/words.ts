// Reads the two things that prewalk needs from what a user types: a bare approval, and item numbers.

import { once } from '../system/once.ts';

const APPROVALS = `ok|okay|k|y|yes|yep|yeah|yup|sure|go|go ahead|go on|go for it|continue|proceed|carry on|keep going|approve|
approved|i approve|accept|accepted|agreed|confirm|confirmed|lgtm|sgtm|looks good|looks good to me|looks fine|looks great|
sounds good|sounds great|sure thing|that works|works for me|start|implement it|do that|okey|
all good|good|great|perfect|fine|alright|do it|ship it|lets go|lets do it|hand off|handoff|+1|👍|👌|✅|🚀|
继续|继续吧|繼續|好|好的|可以|行|同意|批准|没问题|开始|开始吧|はい|続けて|続けてください|続行|了解|お願いします|네|좋아요|계속|진행|
да|ок|давай|продолжай|хорошо|sí|si|vale|adelante|continúa|continuar|sim|oui|daccord|vas y|continuez|ja|weiter|passt|mach weiter`;
/** These may stand beside an approval, as in "yes please", but approve nothing by themselves. */
const POLITE_WORDS = [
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
const MOST_WORDS_IN_PHRASE = 4;

/** Matches spaces, punctuation, a smiley such as ":)", and the modifiers of an emoji, such as its skin tone. */
const PUNCTUATION = /[\s.,!;'‘’"“”*`~。、–—\u200B-]|:-?\)|\uFE0F|\p{Emoji_Modifier}/gu;

const withoutPunctuation = (text: string): string => text.replace(PUNCTUATION, '');
const phrases = once(() => [
  ...APPROVALS.split('|').map((phrase) => ({ text: withoutPunctuation(phrase), approves: true })),
  ...POLITE_WORDS.map((phrase) => ({ text: withoutPunctuation(phrase), approves: false })),
]);

/** Matches between words, before an emoji, and after each Chinese character. */
const WORD_BREAK = /[\s.,!;。、-]+|(?=\p{Emoji_Presentation})|(?<=\p{sc=Han})/u;

/** Whether the text says "go on" and nothing else. "Looks good, thanks!" does, and "ok but skip 3" does not. */
export function isApproval(text: string): boolean {
  if (text.trim().length > LONGEST_APPROVAL) return false;
  const words = text.normalize('NFKC').toLowerCase().split(WORD_BREAK);
  const pieces = words.map(withoutPunctuation).filter(Boolean);
  // The text must split into known phrases, of which at least one approves. The map has a key n if the first n pieces
  // split in that way, and its value says whether one of those phrases approves.
  const covered = new Map([[0, false]]);
  for (let from = 0; from < pieces.length; from++) {
    for (let to = from + 1; covered.has(from) && to <= Math.min(from + MOST_WORDS_IN_PHRASE, pieces.length); to++) {
      const said = pieces.slice(from, to).join('');
      const phrase = phrases().find((one) => one.text === said);
      if (phrase) covered.set(to, Boolean(covered.get(to) || covered.get(from) || phrase.approves));
    }
  }
  return covered.get(pieces.length) ?? false;
}

/** Captures the numbers in "3", "item3", "2nd", "2-4" and "2 through 4", but not those in "v2" or "1.5". */
const NUMBER_OR_RANGE =
  /(?<![a-z\d_]|\d\.)(?:item|task|step|no)?(\d{1,4})(?:st|nd|rd|th)?(?: ?(?:[-‐‑−–—~到至]|\.\.|to|through|thru) ?#?(\d{1,4})(?:st|nd|rd|th)?)?(?![a-z\d_]|\.\d)/gi;

/** Whether the words hold an item's number in digits, alone or within a range. */
export function mentionsNumber(text: string, number: number): boolean {
  return [...text.normalize('NFKC').matchAll(NUMBER_OR_RANGE)].some(([, first, last = first]) => {
    const [from, to] = [Number(first), Number(last)];
    return number === from || number === to || (from < number && number < to);
  });
}
