// The address says which view to show. Each is a page load of its own, so the browser guards every way of leaving.
import { showCase } from './case.js';
import { showComparison } from './comparison.js';
import { showEditor } from './editor.js';
import { showList } from './list.js';
import { complain } from './ui.js';

const query = new URLSearchParams(location.search);
const page = /** @type {HTMLElement} */ (document.querySelector('#page'));
const [task, image] = [query.get('task'), query.get('image')];

// The Back button may bring back the page as it was left.
addEventListener('pageshow', ({ persisted }) => persisted && location.reload());
// A browser would show a dropped file in place of the page.
for (const type of ['dragover', 'drop']) addEventListener(type, event => event.preventDefault());

if (query.has('compare')) showComparison(page, query.getAll('compare')).catch(complain);
else if (query.has('case')) showCase(page, query.get('case') ?? '').catch(complain);
else (task && image ? showEditor(page, task, image) : showList(page)).catch(complain);
