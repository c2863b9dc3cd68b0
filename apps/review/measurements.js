// A film's summary and measurements, as the server works them out.
import { box, element, figure, fill, paragraph, section, select, span, summaryLines, UNITS } from './ui.js';

/** The notices that have their own places on the page. */
const SHOWN_ELSEWHERE = ['uncalibrated', 'doubtful-landmarks', 'forced', 'two-patients'];

/** Where a value and its interval lie against the normal range, which is the middle quarter. @param {any} measured @param {number[]} normal */
function deviation({ value, interval95 }, [low, high]) {
  const place = (/** @type {number} */ at) =>
    Math.min(Math.max(50 + (25 * (at - (low + high) / 2)) / (high - low), 2), 98);
  const [from, to] = (interval95 ?? [value, value]).map(place);
  const interval = element('i', { style: `left: ${from}%; width: ${to - from}%` });
  return box('deviation', interval, element('b', { style: `left: ${place(value)}%` }));
}

/** @param {any} measured @param {any} comparison */
function row(measured, { normal, finding, note }) {
  const { id, name, value, unit, interval95 } = measured;
  const range = (/** @type {number[]} */ ends) => ends.map(end => figure(end, unit)).join(' to ');
  const off = finding && finding !== 'normal';
  const title = [interval95 && `95 % interval: ${range(interval95)}`, note].filter(Boolean).join('; ');
  const made = element(
    'tr',
    { className: off ? 'off' : '', title },
    element('th', { scope: 'row' }, name, off ? element('small', {}, finding) : ''),
    element('td', { className: 'value' }, figure(value, unit) + UNITS[unit]),
    element('td', { className: 'muted' }, normal ? range(normal) : (note ?? '')),
    element('td', {}, normal ? deviation(measured, normal) : ''),
  );
  made.dataset.id = id;
  return made;
}

/** Replace only the rows that differ, since laying out all of them would lag behind a drag. @param {Element} old @param {Element} fresh */
function patch(old, fresh) {
  const children = [...fresh.children];
  if (old.children.length !== children.length) return old.replaceChildren(...children);
  children.forEach((child, index) => {
    const shown = old.children[index];
    if (child.tagName === 'TBODY' && shown.tagName === 'TBODY') patch(shown, child);
    else if (!child.isEqualNode(shown)) shown.replaceWith(child);
  });
}

/** @param {import('./session.js').Session} session @param {string[]} names of the analyses */
export function measurementPanels(session, names) {
  const [summary, warnings, table] = [
    element('dl', { id: 'summary' }),
    box('warnings'),
    element('table', { id: 'measurements' }),
  ];
  const choices = [['', 'All analyses'], ...names.map(name => [name, name])];
  const analysis = select(choices, { ariaLabel: 'Analysis' });
  analysis.onchange = () => session.describe({ analysis: analysis.value || null });
  session.follow(() => (analysis.value = session.edit.facts.analysis ?? ''));

  /** Figures that are not for the points on show are taken away. @param {any} result @param {string} [fault] */
  function show(result, fault) {
    fill(summary, summaryLines(result?.summary ?? []));
    const told = (/** @type {string} */ _, /** @type {number} */ at) => !SHOWN_ELSEWHERE.includes(result.notices[at].code);
    fill(
      warnings,
      (fault ? [`No measurements: ${fault}.`] : result.warnings.filter(told)).map((/** @type {string} */ text) =>
        paragraph(text),
      ),
    );
    const measured = new Map(result?.measurements.map((/** @type {any} */ each) => [each.id, each]));
    const bodies = (result?.analyses ?? []).map((/** @type {any} */ { name, population, comparisons }) => {
      const heads = [
        element('th', {}, name, element('small', { className: 'muted' }, population)),
        ...['Value', 'Normal', ''].map(text => element('td', {}, text)),
      ];
      const rows = comparisons.map((/** @type {any} */ each) => row(measured.get(each.id), each));
      return element('tbody', {}, element('tr', { className: 'heading' }, ...heads), ...rows);
    });
    const none = element('caption', {}, span('muted', 'This needs a scale, or points that are not placed.'));
    patch(table, element('table', {}, ...(bodies.length || fault ? bodies : [none])));
  }

  const measurements = section('Measurements', table);
  measurements.firstElementChild?.after(analysis);
  measurements.className = 'measurements';
  return { sections: [section('Summary', warnings, summary), measurements], show };
}
