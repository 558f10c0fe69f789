// The hosts' own todo lists. Claude Code's module loads this too, so it uses no Node API.

/** An entry with no `text` keeps the one that it had. */
export interface Todo {
  number: number;
  text: string | null;
  status: string | null;
}

const textOrNull = (value: unknown): string | null => (typeof value === 'string' && value.trim() ? value : null);

/** A whole list, whose entries have their words under `key`. */
export function todosIn(list: unknown, key: string): Todo[] {
  return (Array.isArray(list) ? list : []).map((entry, at) => ({
    number: at + 1,
    text: textOrNull(entry?.[key]),
    status: textOrNull(entry?.status),
  }));
}
