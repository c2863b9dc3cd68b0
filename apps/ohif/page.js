// What the worklist and our additions to OHIF share.

export async function ask(method, path, body) {
  const headers = body && { 'Content-Type': 'application/json' };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error('the server is not answering');
  });
  const content = await response.json().catch(() => ({ detail: response.statusText }));
  if (!response.ok) throw new Error(content.detail);
  return content;
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const sentence = text => `${text[0].toUpperCase()}${text.slice(1)}.`;
