// Correcting a photo: its teeth's numbers and outlines, beside a dental chart.
import { askNumber } from './calibration.js';
import { Chart } from './chart.js';
import { Mask } from './mask.js';
import { ask, route } from './server.js';
import {
  box,
  button,
  choose,
  complain,
  counted,
  element,
  field,
  fill,
  paragraph,
  section,
  select,
  span,
  svg,
  tell,
} from './ui.js';
import { visitPanel } from './visit.js';

/** @typedef {import('./viewer.js').Point} Point */
/** @typedef {'select' | 'add' | 'brush' | 'erase'} Mode */

/** @type {Record<string, string>} */
const SIDES = { left: 'right', right: 'left' };

/**
 * @param {import('./session.js').Session} session @param {import('./viewer.js').Viewer} viewer @param {any} opened
 * @returns {import('./editor.js').Parts}
 */
export function photo(session, viewer, opened) {
  const mask = new Mask(viewer.width, viewer.height);
  const chart = new Chart(session, mask, opened);
  const { teeth } = chart;
  const written = (/** @type {number} */ fdi) => chart.written(fdi);
  const present = () => chart.numbers.filter(fdi => mask.teeth.has(fdi));
  const isDoubtful = (/** @type {number} */ fdi) => session.edit.confidence[fdi] < opened.doubtful_below;
  let [selected, busy] = [0, false];
  /** @type {Mode} */
  let mode = 'select';
  const [guide, arch, status] = [box('guide'), box(''), box('line')];
  const size = element('input', { type: 'range', min: 3, max: 50, value: 12, title: '[ and ]' });

  /** @param {number} fdi @param {Mode} wanted */
  function pick(fdi, wanted = mode === 'add' ? 'select' : mode) {
    selected = fdi;
    const missing = fdi && !mask.teeth.has(fdi);
    mode = missing && wanted !== 'brush' ? (opened.clicks ? 'add' : 'brush') : wanted;
    viewer.surface.focus({ preventScroll: true });
    refresh();
  }

  /** A tooth that a person has seen to is no longer the model's. @param {number[]} touched */
  const seenTo = (touched, status = 'changed') => ({
    confidence: Object.fromEntries(Object.entries(session.edit.confidence).filter(([fdi]) => !touched.includes(Number(fdi)))),
    status: { ...session.edit.status, ...Object.fromEntries(touched.map(fdi => [fdi, status])) },
  });

  /** @param {Map<number, number>} moves 0 deletes */
  const moved = moves => mask.runs.map((value, at) => (at % 2 ? value : (moves.get(value) ?? value)));

  /** @param {number} to */
  async function renumber(to) {
    const [from, taken] = [selected, mask.teeth.has(to)];
    const others = chart.shifted(from, to);
    const [shift, alone] = ['Shift the neighbours', taken ? `Swap with ${written(to)}` : 'Only this tooth'];
    const text = [
      taken ? `There is a tooth ${written(to)} already.` : '',
      others.size ? `Shifting also makes ${[...others].map(pair => pair.map(written).join(' → ')).join(', ')}.` : '',
    ];
    const choices = [...(others.size ? [shift] : []), alone, ...(taken ? [`Join with ${written(to)}`] : [])];
    const choice =
      others.size || taken ? await choose(`Make ${written(from)} tooth ${written(to)}`, [paragraph(text.join(' '))], choices) : alone;
    if (!choice) return;
    const moves = new Map([[from, to], ...(choice === shift ? others : [])]);
    if (choice === alone && taken) moves.set(to, from);
    selected = to;
    session.change({ mask: moved(moves), ...seenTo([...moves].flat()) });
  }

  /** Every tooth changes sides or jaws. @param {'mirrored' | 'jaw'} key @param {object} changed the facts */
  function turn(key, changed, over = false) {
    const moves = new Map(chart.numbers.map(fdi => [fdi, teeth[fdi][key]]));
    const renumbered = (/** @type {object} */ byTooth) =>
      Object.fromEntries(Object.entries(byTooth).flatMap(([fdi, each]) => (moves.has(Number(fdi)) ? [[moves.get(Number(fdi)), each]] : [])));
    selected = moves.get(selected) ?? 0;
    const facts = { ...session.edit.facts, ...changed };
    session.change({
      mask: moved(moves),
      confidence: renumbered(session.edit.confidence),
      status: renumbered(session.edit.status),
      facts,
      quarter_turns: (session.edit.quarter_turns + (over ? 2 : 0)) % 4,
      corrected: session.edit.corrected || over,
    });
  }

  /** Between an arch and a bite, or for another dentition, only the model can renumber. @param {object} told */
  async function askAgain(told) {
    const { view } = session.edit.facts;
    const text = paragraph('The model outlines and numbers the teeth again. Undo brings your corrections back.');
    try {
      if (!session.edit.corrected || (await choose('Number this photo afresh?', [text], ['Number afresh'])))
        await session.startOver({ view, ...told });
    } catch (error) {
      complain(/** @type {Error} */ (error));
    }
    refresh();
  }

  /** @param {string} view */
  function changeView(view) {
    const { view: was, mirrored } = session.edit.facts;
    const both = [view, was].sort().join();
    if (both === 'lower,upper') turn('jaw', { view, jaw: view });
    else if (both === 'left,right') turn('mirrored', { view, mirrored: !mirrored });
    else askAgain({ view });
  }

  function changeMirror() {
    const { view, mirrored } = session.edit.facts;
    turn('mirrored', { mirrored: !mirrored, view: SIDES[view] ?? view });
  }

  /** Half a turn swaps a bite's jaws, and its sides too. */
  function turnOver() {
    const { view } = session.edit.facts;
    turn('jaw', { view: SIDES[view] ?? view }, true);
  }

  function acceptAll() {
    session.change({ ...seenTo(present().filter(fdi => fdi in session.edit.confidence), 'confirmed'), corrected: true });
  }

  async function stateWidth() {
    const fdi = selected;
    const mm = await askNumber(`Tooth ${written(fdi)}`, 'Its width, in mm', 15, session.edit.facts.tooth_width?.[1]);
    if (mm) session.describe({ tooth_width: [fdi, mm] });
  }

  function remove() {
    const fdi = selected;
    pick(0, 'select');
    if (mask.teeth.has(fdi)) session.change({ mask: moved(new Map([[fdi, 0]])), ...seenTo([fdi]) });
  }

  /** @param {number[]} among @param {number} way */
  function step(among, way) {
    const all = way > 0 ? chart.numbers : chart.numbers.toReversed();
    const at = all.indexOf(selected);
    pick([...all.slice(at + 1), ...all.slice(0, at + 1)].find(fdi => among.includes(fdi)) ?? 0);
  }

  function accept() {
    if (selected in session.edit.confidence) session.change(seenTo([selected], 'confirmed'));
    step(present().filter(isDoubtful), 1);
  }

  /** A gap within the arch is likelier than a third molar. */
  function add() {
    const gaps = chart.places.filter(fdi => !mask.teeth.has(fdi)).toSorted((a, b) => (a % 10) - (b % 10));
    if (gaps.length) pick(gaps[0], 'add');
    else tell('Every place has a tooth.');
  }

  /** SAM's outline takes the place of the background, and of the tooth that was clicked on. @param {Point} at */
  async function outline(at) {
    if (busy) return;
    const [fdi, [x, y]] = [selected, viewer.inside(at)];
    busy = true;
    refresh();
    try {
      const runs = await ask('POST', route(session.place, 'outline', { x, y }));
      if (runs.length < 4) throw new Error('nothing was found there');
      const under = mask.at([x, y]);
      if (!chart.numbers.includes(fdi)) return;
      Mask.walk(runs, (inside, start, end) => {
        for (let each = start; inside && each < end; each++)
          if ([0, under].includes(mask.values[each])) mask.values[each] = fdi;
      });
      mode = 'select';
      session.change({ mask: mask.encode(), ...seenTo([fdi]) });
    } catch (error) {
      tell(`The tooth could not be outlined: ${/** @type {Error} */ (error).message}. Paint it instead.`, true);
      mode = 'brush';
    } finally {
      busy = false;
      refresh();
    }
  }

  /** The eraser takes from the chosen tooth alone or, with none chosen, from all. @param {Point} from */
  function paint(from) {
    if (mode === 'brush') selected ||= mask.at(from);
    if (mode === 'brush' && !selected) return undefined;
    const touched = new Set();
    const change = (/** @type {number} */ old) => {
      const value = mode === 'brush' ? selected : [0, old].includes(selected) ? 0 : old;
      if (value !== old) touched.add(mode === 'brush' ? value : old);
      return value;
    };
    const move = (/** @type {Point} */ to) => {
      mask.stroke(from, (from = to), Math.max(size.value / viewer.scale, 0.71), change);
      viewer.redraw();
    };
    move(from);
    return {
      move,
      cancel: () => {
        mask.load([]);
        refresh();
      },
      end: () =>
        touched.size ? session.change({ mask: mask.encode(), ...seenTo([...touched]) }) : refresh(),
    };
  }

  /** @type {Record<Mode, import('./viewer.js').Tool>} */
  const tools = {
    select: { click: at => pick(mask.at(at)) },
    add: { aims: true, click: outline },
    brush: { aims: true, grab: paint },
    erase: { aims: true, grab: paint },
  };

  function advice() {
    const exists = mask.teeth.has(selected);
    const how = {
      select: exists
        ? ''
        : 'Click a tooth to renumber, repaint or delete it. To add one, click its place in the chart.',
      add: busy ? 'Outlining. The first click on a photo takes a while.' : 'Click on it in the photo.',
      brush: selected ? 'Paint over it.' : 'Start painting on a tooth, or choose one in the chart.',
      erase: selected ? 'Rub out what is not part of it.' : 'Rub out what is not a tooth.',
    }[mode];
    if (!selected) return [paragraph(how)];
    const numbers = chart.numbers.filter(fdi => exists || !mask.teeth.has(fdi)).map(fdi => [String(fdi), written(fdi)]);
    const number = select(numbers, { value: selected });
    // Chosen from the keyboard, a number must not count while the arrow keys pass over it.
    const shown = selected;
    let stepping = false;
    const take = () => {
      const to = Number(number.value);
      number.value = String(shown);
      if (to !== shown) (exists ? renumber : pick)(to);
    };
    number.onpointerdown = () => (stepping = false);
    number.onkeydown = event => {
      if ((stepping = event.key !== 'Enter')) return;
      event.preventDefault(); // It would also answer the question that follows.
      take();
    };
    number.onchange = () => stepping || take();
    number.onblur = take;
    const heading = element('strong', {}, `${exists ? '' : 'Add '}${written(selected)}: ${teeth[selected].name}`);
    if (isDoubtful(selected)) heading.append(span('chip refused', 'Doubtful'));
    const actions = [
      element('label', { className: 'inline' }, 'Number', number),
      exists && selected % 10 < 4 && chart.rows.length === 1 ? button('State its width', stateWidth) : '',
      exists ? button('Delete tooth', remove) : button('Cancel', () => pick(0, 'select')),
      exists && selected in session.edit.confidence ? button('Looks right', accept, { className: 'primary', title: 'Enter' }) : '',
    ];
    return [paragraph(heading, ' ', busy ? element('progress', {}) : '', span('muted', how)), box('group', ...actions)];
  }

  /** @param {number} fdi */
  function cell(fdi) {
    const state = mask.teeth.has(fdi) ? (isDoubtful(fdi) ? 'doubtful' : fdi in session.edit.confidence ? '' : (session.edit.status[fdi] ?? 'changed')) : 'missing';
    return button(written(fdi), () => pick(fdi), {
      className: state,
      title: `${teeth[fdi].name}${state === 'missing' ? ', not seen: click to add it' : state && `, ${state}`}`,
      ariaPressed: String(fdi === selected),
      style: `--tooth: ${teeth[fdi].colour.join(' ')}`,
    });
  }

  const named = (/** @type {string} */ words) => words.split(' ').map(word => [word.toLowerCase(), word]);
  const views = select(named('Upper Lower Frontal Right Left'), { onchange: () => changeView(views.value) });
  const dentition = select([['', 'Not sure'], ...named('Permanent Mixed Deciduous')], {
    onchange: () => askAgain({ dentition: dentition.value }),
  });
  dentition.options[0].disabled = true;
  const notation = select(opened.notations, { value: chart.notation });
  notation.onchange = () => {
    localStorage.notation = notation.value;
    refresh();
    viewer.redraw();
  };
  const visit = visitPanel(session, chart);
  const over = button('Swap the jaws', turnOver, { title: 'For a bite that the model took upside down' });
  const mirror = element('input', { type: 'checkbox', onchange: changeMirror });
  /** @type {[Mode, string, string, () => void][]} */
  const modes = [
    ['select', 'Select', 'V', () => pick(mask.teeth.has(selected) ? selected : 0, 'select')],
    ['brush', 'Brush', 'B', () => pick(selected, 'brush')],
    ['erase', 'Erase', 'E', () => pick(mask.teeth.has(selected) ? selected : 0, 'erase')],
    ['add', 'Add tooth', 'A', add],
  ];
  const buttons = modes.map(([, text, key, work]) => button(text, work, { title: `${text} (${key})` }));

  function refresh() {
    mask.load(session.edit.mask);
    const lost = !chart.numbers.includes(selected) || (!mask.teeth.has(selected) && ['select', 'erase'].includes(mode));
    if (lost) selected = 0;
    if (mode === 'add' && (lost || mask.teeth.has(selected))) mode = 'select';
    [views.value, mirror.checked] = [session.edit.facts.view, session.edit.facts.mirrored];
    dentition.value = chart.dentition;
    buttons.forEach((each, index) => (each.ariaPressed = String(modes[index][0] === mode)));
    size.disabled = !['brush', 'erase'].includes(mode);
    viewer.use(tools[mode]);
    fill(guide, advice());
    fill(arch, [chart.draw(cell)]);
    visit.refresh();
    const doubtful = present().filter(isDoubtful);
    const check = button(
      `Check ${counted(doubtful.length, 'doubtful number')}`,
      () => step(present().filter(isDoubtful), 1),
      { className: 'warning', title: 'D' },
    );
    const unchecked = present().some(fdi => fdi in session.edit.confidence);
    const all = button('All look right', acceptAll);
    fill(status, [doubtful.length ? check : span('muted', 'No tooth is doubtful.'), unchecked ? all : '']);
    over.hidden = chart.rows.length === 1;
  }

  const overlay = element('canvas', { className: 'lines' });
  viewer.marks.before(overlay);
  let drawn = '';
  viewer.ondraw = () => {
    if (drawn !== (drawn = `${viewer.painted} ${mask.state} ${selected}`)) mask.draw(overlay, viewer, teeth, selected);
    const numbers = [...mask.teeth].map(([fdi, middle]) => {
      const [x, y] = viewer.toScreen(middle);
      return svg('text', { class: 'number', 'data-id': fdi, x, y }, `${written(fdi)}${isDoubtful(fdi) ? '?' : ''}`);
    });
    viewer.marks.replaceChildren(...numbers, ...viewer.cursorMarks(size.disabled ? 0 : Number(size.value)));
  };
  session.follow(refresh);

  const resize = (/** @type {number} */ by) => () => ((size.value = Number(size.value) + by), viewer.redraw());
  const note = 'A mirror swaps right and left, and no model can see it. A change here renumbers the teeth.';
  const view = section(
    'Photo',
    field('View', views),
    field('Dentition', dentition),
    element('label', { className: 'inline' }, mirror, 'Taken in a mirror'),
    paragraph(span('muted', note)),
    over,
  );
  const key = paragraph(
    span('muted', 'Right and left are the patient’s. A dashed tooth was not seen: click it to add it. ✓ is confirmed, and ✎ changed.'),
  );
  return {
    left: [view, section('Findings', visit.summary)],
    right: [
      section('Tools', box('line', ...buttons), field('Brush size', size)),
      section('Dental chart', arch, status, key, field('Numbers', notation)),
      visit.panel,
    ],
    guide,
    fit: () => viewer.fit(mask.teeth.size > 5 ? [...mask.teeth.values()] : undefined, 1.45),
    shortcuts: [
      ['N', 'Next tooth', () => step(present(), 1)],
      ['P', 'Previous tooth', () => step(present(), -1)],
      ['D', 'Next doubtful tooth', () => step(present().filter(isDoubtful), 1)],
      ['R', 'Renumber the tooth', () => guide.querySelector('select')?.focus()],
      ['Delete Backspace', 'Delete the tooth', remove],
      ...modes.map(([, text, letter, work]) => /** @type {import('./editor.js').Shortcut} */ ([letter, text, work])),
      ['[', 'Smaller brush', resize(-3)],
      [']', 'Larger brush', resize(3)],
      ['← → ↑ ↓', 'Move the brush or the cross; with Shift, further'],
      ['Enter', 'Accept the tooth, or click at the brush or the cross', accept],
      ['Escape', 'Let go of the tooth', () => pick(0, 'select')],
    ],
  };
}
