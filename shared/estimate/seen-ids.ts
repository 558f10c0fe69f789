function fingerprint(id: string): number {
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (let at = 0; at < id.length; at++) {
    low = Math.imul(low ^ id.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ id.charCodeAt(at), 0x5bd1e995) ^ (high >>> 15);
  }
  return (high >>> 12) * 2 ** 32 + (low >>> 0) + 1;
}

/** The one thing that grows with the logs, so it keeps a 52-bit fingerprint of each id: a tenth of what a Set takes. */
export class SeenIds {
  private slots = new Float64Array(1024);
  private size = 0;

  /** False if it was there already. */
  add(id: string): boolean {
    if (!this.place(fingerprint(id))) return false;
    if (++this.size * 4 > this.slots.length * 3) {
      const old = this.slots;
      this.slots = new Float64Array(old.length * 2);
      for (const print of old) if (print) this.place(print);
    }
    return true;
  }

  private place(print: number): boolean {
    const { slots } = this;
    let at = print % slots.length;
    for (; slots[at]; at = (at + 1) % slots.length) if (slots[at] === print) return false;
    slots[at] = print;
    return true;
  }
}
