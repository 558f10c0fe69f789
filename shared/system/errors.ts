// The error that is meant for users, and ways to read any other.

/** A fault in what the user typed, saved or set up. Its message is shown as it stands. */
export class UserError extends Error {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}
