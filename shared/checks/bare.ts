import { readCheck } from './command.ts';

/** @deprecated Use `readCheck`. */
export function bareCheck(line: string, _folder?: string): string | null {
  const read = readCheck(line);
  return 'command' in read ? read.command : null;
}
