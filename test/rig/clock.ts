/** A scripted server's time. A test can move it on or speed it up, so that nobody waits for a cache to expire. */
export class Clock {
  private speed = 1;
  private setTo = 0;
  private setAt = performance.now();

  /** The server's milliseconds since the clock was made. */
  now(): number {
    return this.setTo + (performance.now() - this.setAt) * this.speed;
  }

  advance(ms: number): void {
    [this.setTo, this.setAt] = [this.now() + ms, performance.now()];
  }

  /** From now on, each real second is `speed` seconds to the server. Zero stops the clock. */
  setSpeed(speed: number): void {
    this.advance(0);
    this.speed = speed;
  }
}
