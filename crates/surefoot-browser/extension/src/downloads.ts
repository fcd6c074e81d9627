// Tells the host where the browser has saved a tab's download. The protocol gives an extension no path, and the
// downloads API names no tab, so the two are matched by address.
import { emit, type Params } from './protocol';

/** The browser's list may have a download a little before the tab reports it. */
const EARLY_MS = 5000;

interface Wanted {
  url: string;
  since: number;
}

/** By the protocol's id. */
const wanted = new Map<string, Wanted>();
const reported = new Set<number>();

export function noteDownload(params: Params): void {
  wanted.set(String(params.guid), { url: String(params.url), since: Date.now() - EARLY_MS });
  emit('Browser.downloadWillBegin', params);
  reportEnded();
}

export async function reportEnded(): Promise<void> {
  for (const [guid, { url, since }] of wanted) {
    const items = await chrome.downloads.search({
      startedAfter: new Date(since).toISOString(),
      orderBy: ['startTime'],
    });
    // The browser's list cuts a long `data:` address short.
    const item = items.find(
      (each) =>
        !reported.has(each.id) &&
        [each.url, each.finalUrl].some((own) => own === url || (own.startsWith('data:') && url.startsWith(own))),
    );
    if (!item || item.state === 'in_progress' || !wanted.delete(guid)) continue;
    reported.add(item.id);
    emit('Browser.downloadProgress', {
      guid,
      state: item.state === 'complete' ? 'completed' : 'canceled',
      filePath: item.filename,
    });
  }
}

export function forgetDownloads(): void {
  wanted.clear();
}
