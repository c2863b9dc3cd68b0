// Whatever its address was made for, by a reload, a bookmark or the Back button, OHIF opens the image's present label.
// Another version is asked for once, and is not kept in the address.
import { tell } from './notices.js';
import { ask } from './page.js';

// The image that this page is for, its address, and the label that its user knows a save would replace.
export const opened = { image: null, viewer: null, replaces: null };

export async function openLabel() {
  const given = new URLSearchParams(location.search);
  if (!given.has('StudyInstanceUIDs')) return;
  const query = new URLSearchParams({
    study: given.get('StudyInstanceUIDs').split(',')[0],
    series: given.get('initialSeriesInstanceUID') ?? '',
    image: given.get('image') ?? given.get('initialSOPInstanceUID') ?? '',
    rejected: given.has('rejected'),
    ...(given.has('version') && { version: given.get('version') }),
  });
  try {
    const { image, viewer, replaces, notes, rejected } = await ask('POST', `/worklist/open?${query}`);
    Object.assign(opened, { image, viewer, replaces });
    if (viewer) history.replaceState(history.state, '', viewer);
    if (rejected) tell([...notes, 'What is shown is the label.'], ['Open that correction', `${viewer}&rejected`]);
    else tell(notes);
  } catch (error) {
    tell([`This may not be the image's present label: ${error.message}.`]);
  }
}
