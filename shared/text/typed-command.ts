// Tidies and validates a check that the user wrote, in an option or in a preset.

import { printable } from './display.ts';

/**
 * Trims a command and replaces its no-break spaces. They come with text copied from a web page, and a shell does not
 * split words at them.
 */
export const tidyCommand = (text: string): string => text.trim().replace(/[\u00A0\u202F]/g, ' ');

/** Whether a command is one line with no hidden character. The user must see all of a check before it runs. */
export const isOneLineCommand = (text: string): boolean => /^[^\n\t]+$/.test(text) && printable(text) === text;
