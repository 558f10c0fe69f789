// Compares version numbers.

export const OLDEST_NODE = '20.19';

/** Whether `version` is `oldest` or later. Each number is padded with zeros, so that 20.9 sorts before 20.19. */
export function isAtLeast(version: string | null, oldest: string): boolean {
  const padded = (text: string): string => text.replace(/\d+/g, (part) => part.padStart(8, '0'));
  return version !== null && padded(version) >= padded(oldest);
}
