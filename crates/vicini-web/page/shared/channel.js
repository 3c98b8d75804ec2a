/** Requests to the engine. */

/** Off loopback, the address that `vicini explore` prints has a token, which opens the user's rows. */
const token = new URLSearchParams(location.search).get("token");
const headers = new Headers(token ? { Authorization: `Bearer ${token}` } : {});

let busyChannels = 0;

/** @param {number} change */
function countBusy(change) {
  busyChannels += change;
  document.body.dataset.busy = String(busyChannels > 0);
}

/**
 * @param {string} path
 * @param {object} [body] JSON or a file; with none, the request is a GET
 */
async function request(path, body) {
  const options = body && { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) };
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new Error("vicini does not answer; is `vicini explore` still running?");
  });
  const json = await response.json();
  if (!response.ok) throw new Error(json.error);
  return json;
}

/**
 * A line for one kind of question. Only one request is out at a time, so an old reply can never land
 * after a newer one. Of those that come up meanwhile, only the last is sent.
 */
export class Channel {
  /** @type {{path: string, body?: object, accept: (reply: any) => void} | null} */
  #waiting = null;
  #isBusy = false;
  #isWanted = false;
  #alert;

  /** @param {HTMLElement} alert where a refusal is shown */
  constructor(alert) {
    this.#alert = alert;
  }

  /**
   * @param {string} path
   * @param {object | undefined} body
   * @param {(reply: any) => void} accept
   * @returns {Promise<void>} settles when the line falls idle, or at once if it was already busy
   */
  async ask(path, body, accept) {
    this.#waiting = { path, body, accept };
    if (this.#isBusy) return;
    this.#isBusy = true;
    countBusy(1);
    while (this.#waiting) {
      const next = this.#waiting;
      this.#waiting = null;
      this.#isWanted = true;
      try {
        const reply = await request(next.path, next.body);
        if (this.#isWanted) {
          this.#alert.textContent = "";
          next.accept(reply);
        }
      } catch (error) {
        if (this.#isWanted) this.#alert.textContent = error instanceof Error ? error.message : String(error);
      }
    }
    this.#isBusy = false;
    countBusy(-1);
  }

  get isBusy() {
    return this.#isBusy;
  }

  /** Drops what is waiting, and the reply to what is out. */
  cancel() {
    this.#waiting = null;
    this.#isWanted = false;
  }
}
