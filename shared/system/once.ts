// Helpers that compute a value once and then remember it.

/** Makes a value at its first use. Every hook loads the whole machine, and most use little of it. */
export function once<T extends object | string>(make: () => T): () => T {
  let made: T | undefined;
  return () => {
    made ??= make();
    return made;
  };
}

/** This is well above the texts in one run's plan, and small enough for a process that runs for a long time. */
const MOST_REMEMBERED = 4096;

/** Parses each text once. Callers share the value, and must not change it. */
export function oncePerText<T extends object>(parse: (text: string) => T): (text: string) => T {
  const parsed = new Map<string, T>();
  return (text) => {
    const known = parsed.get(text);
    if (known) return known;
    if (parsed.size >= MOST_REMEMBERED) parsed.clear();
    const value = parse(text);
    parsed.set(text, value);
    return value;
  };
}

/** Derives a value once from an object that is never changed, and forgets it with the object. */
export function oncePerObject<K extends object, T extends object>(derive: (from: K) => T): (from: K) => T {
  const derived = new WeakMap<K, T>();
  return (from) => {
    const known = derived.get(from);
    if (known) return known;
    const value = derive(from);
    derived.set(from, value);
    return value;
  };
}
