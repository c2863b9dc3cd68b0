// Whatever its address was made for, by a reload, a bookmark or the Back button, OHIF opens the image's present label.
import { tell } from './notices.js';
import { ask } from './page.js';

export async function openLabel() {
  const given = new URLSearchParams(location.search);
  if (!given.has('StudyInstanceUIDs')) return;
  const query = new URLSearchParams({
    study: given.get('StudyInstanceUIDs').split(',')[0],
    series: given.get('initialSeriesInstanceUID') ?? '',
    image: given.get('image') ?? given.get('initialSOPInstanceUID') ?? '',
    rejected: given.has('rejected'),
  });
  try {
    const { viewer, notes, rejected } = await ask('POST', `/worklist/open?${query}`);
    if (viewer) history.replaceState(history.state, '', viewer);
    if (rejected) tell([...notes, 'What is shown is the label.'], ['Open that correction', `${viewer}&rejected`]);
    else tell(notes);
  } catch (error) {
    tell([`This may not be the image's present label: ${error.message}.`]);
  }
}
