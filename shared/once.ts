/** Makes a value at its first use. Every hook loads the whole machine, and most use little of it. */
export function once<T extends object>(make: () => T): () => T {
  let made: T | undefined;
  return () => {
    made ??= make();
    return made;
  };
}
