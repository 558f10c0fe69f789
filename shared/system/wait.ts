// Waits for a time, or for a condition.

export const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** Polls until `isDone` holds, and returns true. Returns false if the time is up first. */
export async function waitUntil(isDone: () => boolean, limitMs: number, everyMs = 25): Promise<boolean> {
  const deadline = Date.now() + limitMs;
  while (!isDone()) {
    if (Date.now() > deadline) return false;
    await sleep(everyMs);
  }
  return true;
}
