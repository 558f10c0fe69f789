// Suggests what the user meant by a mistyped name.

import { distance } from 'fastest-levenshtein';
import { clip } from './display.ts';

/** Returns the `most` choices that are closest to what was typed, the closest first. */
export function nearest(typed: string, choices: readonly string[], most = 1): string[] {
  const word = typed.slice(0, 100).toLowerCase();
  const gap = (choice: string): number => (choice.includes(word) ? 0 : distance(word, choice.toLowerCase()));
  // Swapped letters are the likeliest slip, so a tie goes to the choice with the same letters.
  const letters = (text: string): string => [...text].sort().join('');
  const letterGap = (choice: string): number => distance(letters(word), letters(choice));
  return choices.toSorted((a, b) => gap(a) - gap(b) || letterGap(a) - letterGap(b)).slice(0, most);
}

export function unknownChoice(kind: string, typed: string, choices: readonly string[]): string {
  const problem = `Unknown ${kind} "${clip(typed, 60)}".`;
  if (choices.length === 0) return `${problem} There are none to choose from.`;
  return `${problem} Did you mean "${nearest(typed, choices)[0]}"? Valid: ${choices.join(', ')}.`;
}
