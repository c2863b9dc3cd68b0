// A result's measurements, from its JSON.
import { figure, UNITS } from './apps/review/ui.js';
import { element } from './page.js';

const row = (name, ...cells) =>
  element('tr', {}, element('th', { scope: 'row' }, name), ...cells.map(cell => element('td', {}, cell)));

function measurementRows({ measurements }) {
  return measurements.map(({ name, value, unit, interval95 }) => {
    const interval = interval95?.map(end => figure(end, unit)).join(' to ') ?? '';
    return row(name, element('span', {}, figure(value, unit) + UNITS[unit], element('small', {}, interval)));
  });
}

function photoRows({ view, dentition, teeth }) {
  return [
    row('View', view),
    row('Dentition', dentition ?? 'not known'),
    row('Teeth seen', String(teeth.length)),
  ];
}

export function figures(result) {
  const verdicts = result.summary.map(({ topic, verdict, evidence }) =>
    element('p', {}, element('b', {}, `${topic}: `), verdict, element('small', {}, result.teeth ? evidence : '')),
  );
  const intervals = result.measurements.some(each => each.interval95) ? 'Under a value is its 95 % interval.' : '';
  return [
    ...result.warnings.map(text => element('p', { className: 'warning' }, text)),
    ...verdicts,
    element('table', {}, ...(result.teeth ? photoRows(result) : []), ...measurementRows(result)),
    element('p', {}, intervals),
  ];
}
