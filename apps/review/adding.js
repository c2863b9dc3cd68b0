// Adding files and whole folders, which keep their subfolders.
import { ask } from './server.js';
import { counted, tell } from './ui.js';

/** @typedef {{file: File, folder: string}} Added */

const WORKSPACE = 'monai-dental';
const parent = (/** @type {string} */ path) => path.slice(0, Math.max(0, path.lastIndexOf('/')));

/** @param {File[]} files from a picker @returns {Added[]} */
export const picked = files => files.map(file => ({ file, folder: parent(file.webkitRelativePath) }));

/** The files that were dropped, with those in dropped folders. @param {any[]} entries @returns {Promise<Added[]>} */
export async function dropped(entries) {
  const found = [];
  for (const entry of entries.filter(each => !each.name.startsWith('.'))) {
    if (entry.isFile) found.push({ file: await new Promise((done, fail) => entry.file(done, fail)), folder: parent(entry.fullPath) });
    const reader = entry.isDirectory && entry.createReader();
    for (let more; reader && (more = await new Promise((done, fail) => reader.readEntries(done, fail))).length; ) {
      found.push(...(await dropped(more)));
    }
  }
  return found;
}

/** @param {Added[]} all */
export async function addFiles(all) {
  const parts = (/** @type {Added} */ { file, folder }) => [...folder.split('/'), file.name];
  const shown = all.filter(each => !parts(each).some(part => part.startsWith('.')));
  const files = shown.filter(each => !parts(each).includes(WORKSPACE));
  const faults = files.length < shown.length ? [`${WORKSPACE}, with that folder’s corrections. Copy the whole folder in to keep those.`] : [];
  let [added, there] = [0, 0];
  for (const [index, { file, folder }] of files.entries()) {
    tell(`Adding ${index + 1} of ${files.length}…`);
    const form = new FormData();
    form.append('file', file, file.name);
    await ask('PUT', `/review/images?${new URLSearchParams({ folder })}`, form).then(
      answer => (answer.added ? added++ : there++),
      error => faults.push(`${file.name}: ${error.message}.`),
    );
  }
  const lines = [
    added ? `Added ${counted(added, 'image')}.` : '',
    there ? `${counted(there, 'image')} ${there === 1 ? 'was' : 'were'} there already.` : '',
    ...faults.slice(0, 8).map(each => `Not added: ${each}`),
    faults.length > 8 ? `And ${faults.length - 8} more.` : '',
  ];
  tell(lines.filter(Boolean).join('\n') || 'Nothing was added.', faults.length > 0);
}
