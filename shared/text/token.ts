// Makes and reads the random token that ties a subagent to the attempt that it was started for.

export const TOKEN_LABEL = 'PREWALK_HANDOFF_TOKEN';

export function newToken(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(12))).toString('hex');
}

export function tokenLine(token: string): string {
  return `${TOKEN_LABEL}: ${token}`;
}

/** Reads the token from a line that starts with its label. Text that only mentions the label has no token. */
export function readTokenLine(text: string): string | null {
  return new RegExp(`^[ \\t*\`]{0,8}${TOKEN_LABEL}[*\`]{0,2}:[ *\`]{0,4}(\\w+)`, 'm').exec(text)?.[1] ?? null;
}

/** Returns a 32-bit FNV-1a hash. It is enough to tell attempts apart, and too short to recover the token from. */
export function fingerprint(token: string): string {
  let hash = 0x811c9dc5;
  for (const character of token) hash = Math.imul(hash ^ character.charCodeAt(0), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, '0');
}
