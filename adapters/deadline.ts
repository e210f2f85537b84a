const SLICES = 10;
/** Above zero, so that a host which stalls all the time still gives up in the end. */
const LATE_SLICE = 0.1;

/**
 * A time limit that runs only while the host does. When the host's event loop stalls or the machine
 * sleeps, an answer may be waiting unread, so a slice of time that ends late hardly counts.
 */
export class Deadline {
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** Takes the place of any earlier limit. */
  set(ms: number, expire: () => void): void {
    const slice = ms / SLICES;
    const wait = (left: number): void => {
      const start = Date.now();
      this.#timer = setTimeout(() => {
        const spent = Date.now() - start > 2 * slice ? LATE_SLICE : 1;
        if (left > spent) wait(left - spent);
        else expire();
      }, slice);
    };
    this.clear();
    wait(SLICES);
  }

  clear(): void {
    clearTimeout(this.#timer);
  }
}
