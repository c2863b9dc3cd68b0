// Correcting a film: moving, checking, placing and removing its landmarks.
import { Calibration } from './calibration.js';
import { measurementPanels } from './measurements.js';
import { ask, route } from './server.js';
import { stateOf, tracingMarks } from './tracing.js';
import { box, button, counted, element, fill, iconButton, paragraph, section, span } from './ui.js';
import { distance } from './viewer.js';

/** @typedef {import('./viewer.js').Point} Point */
/** @typedef {{id: string, x: number, y: number, radius95: ?number, doubtful: boolean, placed_by: ?string, proposed: ?number[]}} Landmark */

/**
 * Keep the server's analysis up with the edits: one request at a time, always for the newest.
 * @param {import('./session.js').Session} session @param {(result: any, fault?: string) => void} show
 */
function analyse(session, show) {
  let [busy, shown, about] = [false, {}, {}];
  async function update() {
    if (busy) return;
    busy = true;
    while (shown !== session.edit || about !== session.about) {
      [shown, about] = [session.edit, session.about];
      await ask('POST', route(session.place, 'preview'), shown).then(show, error => {
        show(undefined, error.message);
        setTimeout(() => ((shown = {}), update()), 3000);
      });
    }
    busy = false;
  }
  session.addEventListener('change', update);
  return update();
}

/**
 * @param {import('./session.js').Session} session @param {import('./viewer.js').Viewer} viewer @param {any} opened
 * @returns {Promise<import('./editor.js').Parts>}
 */
export async function film(session, viewer, opened) {
  /** @type {{id: string, name: string, definition: string, expected: boolean}[]} */
  const known = opened.landmarks;
  const placed = () => /** @type {Landmark[]} */ (session.edit.landmarks);
  const find = (/** @type {string} */ id) => placed().find(each => each.id === id);
  const doubtful = () =>
    placed()
      .filter(each => each.doubtful)
      .map(each => each.id);
  const listed = () => known.filter(each => each.expected || find(each.id)).map(each => each.id);
  let selected = '';
  /** The server's newest answer. @type {any} */
  let result;
  const [guide, status, chips, extras] = [box('guide'), box('line'), box('points'), box('points')];
  const calibration = new Calibration(session, viewer, () => choose(''));

  /** A point that a person put or accepted is no longer the model's. @param {string} id @param {Point} at */
  function put(id, at, /** @type {unknown} */ gesture = undefined) {
    const [x, y] = viewer.inside(at).map(part => Math.round(part * 100) / 100);
    const point = { ...find(id), id, name: id, x, y, radius95: null, doubtful: false, placed_by: 'person' };
    const others = placed().map(each => (each.id === id ? point : each));
    session.change({ landmarks: find(id) ? others : [...others, point] }, gesture);
  }

  function choose(/** @type {string} */ id) {
    selected = id;
    calibration.stop();
    const point = find(id);
    if (point) viewer.reveal([point.x, point.y]);
    if (id) viewer.surface.focus({ preventScroll: true });
    refresh();
  }

  /** The next of these after the selected point, going round. @param {string[]} ids @param {number} way */
  function step(ids, way) {
    const all = way > 0 ? listed() : listed().reverse();
    const at = all.indexOf(selected);
    choose([...all.slice(at + 1), ...all.slice(0, at + 1)].find(id => ids.includes(id)) ?? '');
  }

  function accept() {
    const point = find(selected);
    if (point && point.placed_by !== 'person') put(selected, [point.x, point.y]);
    step(doubtful(), 1);
  }

  function remove() {
    if (find(selected)) session.change({ landmarks: placed().filter(each => each.id !== selected) });
    choose('');
  }

  /** @type {import('./viewer.js').Tool} */
  const moving = {
    grab(from, touch) {
      const away = (/** @type {Landmark} */ { id, x, y }) =>
        distance(viewer.toScreen([x, y]), viewer.toScreen(from)) - (id === selected ? 1 : 0);
      const [point] = placed().toSorted((a, b) => away(a) - away(b));
      if (!point || away(point) > (touch ? 24 : 12)) return undefined;
      selected = point.id;
      refresh();
      const drag = {
        move: (/** @type {Point} */ to) => put(point.id, [point.x + to[0] - from[0], point.y + to[1] - from[1]], drag),
      };
      return drag;
    },
    click: () => choose(''),
    nudge([x, y]) {
      const point = find(selected);
      if (point) put(selected, [point.x + x, point.y + y], `nudge ${selected}`);
      return Boolean(point);
    },
  };
  /** @type {import('./viewer.js').Tool} */
  const placing = { aims: true, magnifies: true, click: at => put(selected, at) };

  function advice() {
    const [about, point] = [known.find(each => each.id === selected), find(selected)];
    if (calibration.active) return calibration.advice();
    if (!about)
      return [
        paragraph('Drag a point to move it, and the measurements follow. Scroll to zoom, and drag the film to pan.'),
      ];
    const how = point ? 'Drag it, or nudge it with the arrow keys.' : 'Click on the film to place it.';
    const heading = element(
      'strong',
      {},
      `${about.name} (${about.id})`,
      point?.doubtful ? span('chip refused', 'Doubtful') : '',
    );
    const actions = point
      ? [
          button('Remove', remove, { title: 'Delete' }),
          button(point.placed_by === 'person' ? 'Done' : 'Looks right', accept, {
            title: 'Enter',
            className: 'primary',
          }),
        ]
      : [button('Cancel', () => choose(''))];
    const ways = [
      iconButton('back', 'Previous point', 'P', () => step(listed(), -1)),
      iconButton('next', 'Next point', 'N', () => step(listed(), 1)),
    ];
    return [paragraph(heading, ` ${about.definition} `, span('muted', how)), box('group', ...ways, ...actions)];
  }

  /** @param {string} id */
  function chip(id) {
    const point = find(id);
    const state = !point ? 'missing' : stateOf(point);
    const name = known.find(each => each.id === id)?.name;
    const title = `${name}${{ missing: ', not placed', doubtful: ', doubtful', confirmed: ', confirmed', person: ', changed', model: '' }[state]}`;
    return button(id, () => choose(id), { className: state, title, ariaPressed: String(id === selected) });
  }

  function refresh() {
    const [point, count] = [find(selected), doubtful().length];
    viewer.magnified = point && [point.x, point.y];
    viewer.use(calibration.active ? calibration.tool : selected && !point ? placing : moving);
    fill(guide, advice());
    fill(chips, listed().map(chip));
    fill(
      extras,
      known
        .map(each => each.id)
        .filter(id => !listed().includes(id))
        .map(chip),
    );
    const check = button(`Check ${counted(count, 'doubtful point')}`, () => step(doubtful(), 1), {
      className: 'warning',
      title: 'D',
    });
    fill(status, [count ? check : span('muted', 'No point is doubtful.')]);
  }

  const panels = measurementPanels(session, opened.analyses);
  viewer.ondraw = () => {
    const marks = tracingMarks(viewer, result?.tracing, placed(), selected);
    viewer.marks.replaceChildren(...marks, ...calibration.marks(), ...viewer.cursorMarks());
  };
  calibration.onchange = refresh;
  session.follow(refresh);
  await analyse(session, (answer, fault) => {
    result = answer;
    panels.show(answer, fault);
    calibration.show(answer?.image);
    viewer.redraw();
  });
  if (result && !session.edit.refusal) {
    // How far down the head one gets by going along the image's x, and along its y.
    const [, downX, , downY] = result.tracing.upright;
    viewer.turns = Math.abs(downX) > Math.abs(downY) ? (downX > 0 ? 1 : 3) : downY > 0 ? 0 : 2;
  }

  const legend = box(
    'legend',
    span('model', 'Model'),
    span('doubtful', 'Doubtful'),
    span('confirmed', 'Confirmed'),
    span('person', 'Changed'),
    span('missing', 'Not placed'),
  );
  const others = element('details', {}, element('summary', {}, 'Add another point'), extras);
  return {
    left: [calibration.panel, section('Landmarks', status, chips, legend, others)],
    right: panels.sections,
    guide,
    fit: () =>
      viewer.fit(placed().length && !session.edit.refusal ? placed().map(({ x, y }) => [x, y]) : undefined, 1.3),
    shortcuts: [
      ['N', 'Next point', () => step(listed(), 1)],
      ['P', 'Previous point', () => step(listed(), -1)],
      ['D', 'Next doubtful point', () => step(doubtful(), 1)],
      ['← → ↑ ↓', 'Move the point or the cross by a pixel; with Shift, further'],
      ['Enter', 'Accept the point, or click at the cross', accept],
      ['Delete Backspace', 'Remove the point', remove],
      ['C', 'Calibrate on the ruler', () => calibration.start()],
      ['Escape', 'Let go of the point', () => choose('')],
    ],
  };
}
