// Drawing a film's tracing, which the server works out, and its landmarks.
import { svg } from './ui.js';

/** A person's point is confirmed if it lies where the model put it. @param {import('./film.js').Landmark} point */
export function stateOf({ x, y, doubtful, placed_by: by, proposed }) {
  if (by !== 'person') return doubtful ? 'doubtful' : 'model';
  return proposed && Math.hypot(x - proposed[0], y - proposed[1]) <= 0.05 ? 'confirmed' : 'person';
}

/**
 * @param {import('./viewer.js').Viewer} viewer @param {any} tracing
 * @param {import('./film.js').Landmark[]} landmarks @param {string} selected
 */
export function tracingMarks(viewer, tracing, landmarks, selected) {
  const path = (/** @type {number[][]} */ points) => `M${points.map(viewer.toScreen).join('L')}`;
  const lines = (tracing?.lines ?? []).map((/** @type {any} */ { name, colour, points }) =>
    svg('path', { class: name ? 'plane' : 'thin', stroke: colour, d: path(points) }),
  );
  const way = (tracing?.outlines ?? []).map(path).join('');
  const outlines = ['halo', 'outline'].map(name => svg('path', { class: name, d: way }));
  // Labels are placed for a face that points right.
  const [a, b, c, d] = tracing?.upright ?? [1, 0, 0, 1];
  const facing = Math.sign(a * d - b * c);

  const points = landmarks.map(point => {
    const { id, x, y, radius95, doubtful } = point;
    const angle = ((tracing?.angles[id] ?? 0) * Math.PI) / 180;
    const [across, down] = [facing * Math.cos(angle), Math.sin(angle)];
    const anchor = ['end', 'middle', 'start'][Math.round(across) + 1];
    const state = `${stateOf(point)}${id === selected ? ' selected' : ''}`;
    const unsure = radius95 && (doubtful || id === selected);
    return svg(
      'g',
      { class: `point ${state}`, 'data-id': id, transform: `translate(${viewer.toScreen([x, y])})` },
      unsure ? svg('circle', { class: 'radius', r: radius95 * viewer.scale }) : '',
      svg('circle', { class: 'handle', r: 10 }),
      svg('circle', { class: 'dot', r: 3 }),
      svg('text', { x: 8 * across, y: 12 * down + 4, 'text-anchor': anchor }, id),
    );
  });
  return [svg('g', { class: 'lines' }, ...outlines, ...lines), ...points];
}
