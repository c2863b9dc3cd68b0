// Asking the server.

/** @typedef {{task: string, image: string}} Place An image, and the task whose app has it. */

export class ServerError extends Error {
  /** @param {string} message @param {number} [revision] of a label that a save would replace unseen */
  constructor(message, revision) {
    super(message);
    this.revision = revision;
  }
}

/** @param {string} method @param {string} path @param {object} [body] JSON, or a form */
export async function send(method, path, body) {
  const json = body && !(body instanceof FormData);
  const options = json ? { headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) } : { body };
  const response = await fetch(path, { method, ...options }).catch(() => {
    throw new ServerError('the server is not answering');
  });
  if (response.ok) return response;
  const { detail, revision } = await response.json().catch(() => ({}));
  throw new ServerError(typeof detail === 'string' ? detail : `the server answered ${response.status}`, revision);
}

/** @param {string} method @param {string} path @param {object} [body] @returns {Promise<any>} */
export const ask = async (method, path, body) => (await send(method, path, body)).json();

const saves = new BroadcastChannel('saves');
/** Tell this browser's other tabs that an image was saved. */
export const tellSaved = () => saves.postMessage('');

/** Work when another tab saves, and on coming back from another program, which may have. @param {() => unknown} work */
export function onSaved(work) {
  saves.addEventListener('message', work);
  document.addEventListener('visibilitychange', () => document.hidden || document.querySelector('dialog') || work());
}

/** @param {Place} place @param {string} name @param {Record<string, any>} [more] */
export const route = ({ task, image }, name, more) =>
  `/${encodeURIComponent(task)}/review/${name}?${new URLSearchParams({ image, ...more })}`;

/** The editor's address. @param {Place} place */
export const address = ({ task, image }) => `${location.pathname}?${new URLSearchParams({ task, image })}`;

/** Have the browser keep what the server sent, under the name that it gave. @param {Response} response */
export async function keep(response) {
  const name = decodeURIComponent(response.headers.get('Content-Disposition')?.split("''")[1] ?? 'result');
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * The unsaved image that most needs a look, from the first of the tasks that has one which its model accepts.
 * @param {string[]} tasks @param {Place} [besides] @returns {Promise<Place | undefined>}
 */
export async function mostUncertain(tasks, besides) {
  const body = { client_id: (localStorage.client ??= String(Math.random())) };
  for (const task of tasks) {
    const next = () => ask('POST', `/${task}/activelearning/uncertainty`, body);
    const isOpen = (/** @type {any} */ sample) => task === besides?.task && sample.id === besides.image;
    // A refused image that is handed out stands before those that this browser was given earlier, and left unsaved.
    for (let sample = await next(), seen = new Set(); sample.id && !seen.has(sample.id); sample = await next()) {
      if (!sample.refusal && !isOpen(sample)) return { task, image: sample.id };
      if (seen.add(sample.id).size > 20) break;
    }
  }
}
