// The chart that the open photo makes with the others of its visit, and a frontal view's measurements.
import { address, ask, route } from './server.js';
import { box, element, fill, paragraph, section, span } from './ui.js';

/** @typedef {{fdi: number, state: string, disputed: boolean}} Place */

const percent = (/** @type {number} */ share, step = 1) => `${step * Math.round((100 * Math.abs(share)) / step)} %`;

/** @param {{midline_shift: number | null, overbite: number | null}} found */
function incisors({ midline_shift: shift, overbite }) {
  const side = shift && `${percent(shift)} of an upper incisor’s width to the patient’s ${shift > 0 ? 'left' : 'right'}`;
  return [
    shift === null ? '' : paragraph(`Lower midline: ${side || 'on the upper'}.`),
    overbite === null
      ? ''
      : paragraph(`${overbite < 0 ? 'Open bite, or not in occlusion' : 'Overbite'}: about ${percent(overbite, 5)} of a lower incisor’s height.`),
  ];
}

/** @param {import('./session.js').Session} session @param {import('./chart.js').Chart} chart */
export function visitPanel(session, chart) {
  const content = box('');
  /** @type {any} */
  let found;
  /** @type {unknown} */
  let asked;
  let about = session.about;
  let timer = 0;

  function draw() {
    if (!found) return;
    /** @type {Place[]} */
    const places = found.chart;
    const cells = places.map(({ fdi, state, disputed }) =>
      element(
        'span',
        {
          className: `${state.replace(' ', '-')}${disputed ? ' disputed' : ''}`,
          title: `${chart.teeth[fdi].name}: ${state}${disputed ? ', but the photos disagree' : ''}`,
        },
        chart.written(fdi),
      ),
    );
    const listed = (/** @type {string} */ words, /** @type {Place[]} */ some) =>
      some.length ? paragraph(`${words}: ${some.map(({ fdi }) => chart.written(fdi)).join(', ')}.`) : '';
    const others = found.photos.slice(1).flatMap((/** @type {any} */ { image, view, file }) => [
      ', ',
      element('a', { href: address({ task: session.place.task, image }), title: file }, view.toLowerCase()),
    ]);
    fill(content, [
      box(`rows ${chart.notation}`, ...cells),
      listed('Missing', places.filter(each => each.state === 'missing')),
      listed('The photos disagree on', places.filter(each => each.disputed)),
      ...incisors(found),
      paragraph(span('muted', 'From this photo', ...others, found.in_a_visit ? '.' : ' alone, since it has no patient yet.')),
    ]);
  }

  async function update() {
    const { edit } = session;
    try {
      const answer = await ask('POST', route(session.place, 'visit'), edit);
      if (edit === asked) found = answer;
      draw();
    } catch (error) {
      found = undefined;
      fill(content, [paragraph(span('muted', `No chart: ${/** @type {Error} */ (error).message}.`))]);
    }
  }

  function refresh() {
    draw();
    if (asked === session.edit && about === session.about) return;
    [asked, about] = [session.edit, session.about];
    clearTimeout(timer);
    timer = setTimeout(update, 400);
  }

  return { panel: section('This visit', content), refresh };
}
