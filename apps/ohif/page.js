// What the worklist, the review page and our additions to OHIF share.

/** @param {string} method @param {string} path @param {object} [body] */
export async function ask(method, path, body) {
  const headers = body && { 'Content-Type': 'application/json' };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error('the server is not answering');
  });
  const content = await response.json().catch(() => ({ detail: response.statusText }));
  if (!response.ok) throw new Error(content.detail);
  return content;
}

/** @param {string} tag @param {object} properties @param {(Node | string)[]} children @returns {any} */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} text */
export const sentence = text => `${text[0].toUpperCase()}${text.slice(1)}.`;
