// What a clinic sets once for the case reports of its folder.
import { ask } from './server.js';
import { box, choose, element, field, select, sentence } from './ui.js';

/** Gives whether they were changed. */
export async function editSettings() {
  const now = await ask('GET', '/review/settings');
  const inputs = {
    name: element('input', { value: now.clinic, maxLength: 120 }),
    paper: select([['a4', 'A4'], ['letter', 'Letter']], { value: now.paper }),
    notation: select(now.notations, { value: now.notation }),
    analysis: select(now.analyses.map((/** @type {string} */ name) => [name, name]), { value: now.analysis }),
  };
  const [logo, remove] = [element('input', { type: 'file', accept: 'image/*' }), element('input', { type: 'checkbox' })];
  const shown = element('img', { src: now.logo && `data:image/png;base64,${now.logo}`, alt: 'The logo', height: 32 });
  const fault = box('banner fault');
  const content = [
    fault,
    field('Clinic', inputs.name),
    field('Logo', logo),
    now.logo ? element('label', { className: 'inline' }, shown, remove, 'Remove the logo') : '',
    box('triple', field('Analysis beside the tracing', inputs.analysis), field('Paper', inputs.paper), field('Tooth numbers', inputs.notation)),
  ];
  while (await choose('Report settings', content, ['Save settings'])) {
    const form = new FormData();
    for (const [name, input] of Object.entries(inputs)) form.append(name, input.value);
    form.append('no_logo', remove.checked);
    if (logo.files[0]) form.append('logo', logo.files[0]);
    try {
      await ask('PUT', '/review/settings', form);
      localStorage.notation = inputs.notation.value;
      return true;
    } catch (error) {
      fault.textContent = sentence(/** @type {Error} */ (error).message);
    }
  }
  return false;
}
