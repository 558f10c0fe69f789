// A hash for making short keys. It uses no Node API, because Claude Code's module loads it.

/** Hashes a text to about 96 bits. That avoids collisions by chance, but not those made on purpose. */
export function digest(text: string): string {
  const lanes = [0x9e3779b1, 0x85ebca77, 0xc2b2ae3d].map((factor) => {
    let hash = factor ^ text.length;
    for (let at = 0; at < text.length; at++) {
      hash = Math.imul(hash ^ text.charCodeAt(at), factor);
      hash ^= hash >>> 15;
    }
    return (hash >>> 0).toString(36).padStart(7, '0');
  });
  return lanes.join('');
}
