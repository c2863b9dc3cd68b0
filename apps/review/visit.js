// The chart that the open photo makes with the others of its visit, and what it measures.
import { address, ask, route } from './server.js';
import { box, element, fill, paragraph, section, span, summaryLines } from './ui.js';

/** @typedef {{fdi: number, state: string, disputed: boolean, retained: number | null}} Place */

/** @param {import('./session.js').Session} session @param {import('./chart.js').Chart} chart */
export function visitPanel(session, chart) {
  const [content, summary] = [box(''), element('dl', { id: 'summary' })];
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
    fill(summary, summaryLines(found.summary, true));
    fill(content, [
      box(`rows ${chart.notation}`, ...cells),
      listed('Missing', places.filter(each => each.state === 'missing')),
      listed('The photos disagree on', places.filter(each => each.disputed)),
      ...places.flatMap(({ fdi, retained }) => (retained ? paragraph(`${chart.written(retained)} is retained beside ${chart.written(fdi)}.`) : [])),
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
      fill(summary, []);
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

  return { panel: section('This visit', content), summary, refresh };
}
