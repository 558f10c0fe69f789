import { printable } from './display.ts';

/** A command copied from a web page can hold no-break spaces, which a shell takes for part of a word. */
export const tidyCommand = (text: string): string => text.trim().replace(/[\u00A0\u202F]/g, ' ');

/** The user is shown each check before it runs, so nothing in it may be hidden. */
export const isOneLineCommand = (text: string): boolean => /^[^\n\t]+$/.test(text) && printable(text) === text;
