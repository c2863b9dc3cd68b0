// Messages over OHIF. Its own fade after seconds, and these stay until they are answered.
import { element } from './page.js';

document.head.append(element('link', { rel: 'stylesheet', href: '/notices.css' }));
const banner = element('div', { id: 'notice', role: 'alert', hidden: true });
const dialog = element('dialog', { id: 'question', oncancel: event => event.preventDefault() });
dialog.onkeydown = event => event.stopPropagation(); // Keys are OHIF's shortcuts.
document.body.append(banner, dialog);

// Show sentences, and links given as [text, address]. With no sentence, take the last ones away.
export function tell(sentences, ...links) {
  const anchors = links.map(([text, href]) => element('a', { href }, text));
  if (sentences.some(text => text.includes('landmark'))) {
    anchors.push(element('a', { href: '/#names', target: '_blank' }, 'Accepted names'));
  }
  const close = element('button', { onclick: () => tell([]) }, 'Close');
  banner.replaceChildren(...sentences.map(text => element('p', {}, text)), element('p', {}, ...anchors, close));
  banner.hidden = !sentences.length;
}

// Keep the user from OHIF until `release`. The promise gives the choice that is made, if any are offered.
export function hold(text, ...choices) {
  return new Promise(resolve => {
    const buttons = choices.map(choice => element('button', { onclick: () => resolve(choice) }, choice));
    dialog.replaceChildren(element('p', {}, text), element('p', {}, ...buttons));
    dialog.onclose = () => dialog.open || resolve(choices[0]);
    if (!dialog.open) dialog.showModal();
    buttons[0]?.focus();
  });
}

export const release = () => dialog.close();
