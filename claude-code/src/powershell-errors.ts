// Finds failures that the PowerShell tool reports as successes. It gives the exit code of the last program that ran, so
// in `build && missing-command` PowerShell's own error does not count.

const NOT_FOUND = /^\S+ ?: .* is not recognized as (?:a|the) name of a cmdlet/m;
/** How PowerShell 5.1 ends every error, in any language. */
const ERROR_RECORD = /^ *\+ FullyQualifiedErrorId :/m;
const CMDLET_COMPLAINS = /^([A-Z][a-z]+-[A-Z]\w+): /gm;

/** Whether a line of several commands printed an error of PowerShell's own. */
export function hidesFailure(command: string, output: string): boolean {
  if (!/[;&|\n]/.test(command)) return false;
  if (NOT_FOUND.test(output) || ERROR_RECORD.test(output)) return true;
  const typed = command.toLowerCase();
  return [...output.matchAll(CMDLET_COMPLAINS)].some(([, name = '']) => typed.includes(name.toLowerCase()));
}
