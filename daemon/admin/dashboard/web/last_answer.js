// Saves the daemon from being asked the same question every second.

/** How long a refresh waits for a part that the page is worth having without. */
const BRIEF_MS = 400;

/** @template Answer */
export class LastAnswer {
  /** Starts with none. */
  constructor() {
    /** @type {?{key: string, answer: Promise<Answer>}} */
    this.last = null;
    /** @type {?Answer} */
    this.arrived = null;
  }

  /**
   * @param {unknown[]} question
   * @param {() => Promise<Answer>} ask Called unless the question is the same as the last.
   */
  to(question, ask) {
    const key = JSON.stringify(question);
    if (!this.last || this.last.key !== key) this.last = {key, answer: ask()};
    return this.last.answer;
  }

  /**
   * As `to`, but if the answer is late or fails, gives the one before: null at first.
   * @param {unknown[]} question
   * @param {() => Promise<Answer>} ask
   */
  async ifSoon(question, ask) {
    const arrival = this.to(question, ask).then(answer => this.arrived = answer, () => this.last = null);
    await Promise.race([arrival, new Promise(resolve => setTimeout(resolve, BRIEF_MS))]);
    return this.arrived;
  }
}
