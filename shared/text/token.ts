export const TOKEN_LABEL = 'PREWALK_HANDOFF_TOKEN';

export function newToken(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(12))).toString('hex');
}

export function tokenLine(token: string): string {
  return `${TOKEN_LABEL}: ${token}`;
}

/** The token on a line of its own, so that text which merely mentions the label carries none. */
export function readTokenLine(text: string): string | null {
  return new RegExp(`^[ \\t*\`]{0,8}${TOKEN_LABEL}[*\`]{0,2}:[ *\`]{0,4}(\\w+)`, 'm').exec(text)?.[1] ?? null;
}

/** A 32-bit FNV-1a hash: enough to tell attempts apart, too short to recover the token from. */
export function fingerprint(token: string): string {
  let hash = 0x811c9dc5;
  for (const character of token) hash = Math.imul(hash ^ character.charCodeAt(0), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, '0');
}
