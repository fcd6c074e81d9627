// The videos that a run's receipts point into.
import type { Receipt } from '../api';

/** Without its folders, which are nobody else's business once a run is passed on. */
const nameOf = (file: string): string => file.replace(/^.*[\\/]/, '');

export function videoOf({ evidence }: Receipt): { file: string; ms: number } | null {
  const { file, ms } = Object(evidence.video);
  return typeof file === 'string' && typeof ms === 'number' ? { file, ms } : null;
}

/** Such as `1:05 in checkout.mp4`. */
export function placeInVideo(receipt: Receipt): string | null {
  const video = videoOf(receipt);
  if (!video) return null;
  const seconds = Math.floor(video.ms / 1000);
  return `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, '0')} in ${nameOf(video.file)}`;
}

/** Each video is a file, with its content in base64 if that could be read. */
export function videoFigures(videos: [string, string | null][], owner: Document): HTMLElement[] {
  return videos.map(([file, base64]) => {
    const figure = Object.assign(owner.createElement('figure'), { className: 'panel padded stack' });
    const missing = ' is left out: it has been moved or deleted, or the videos are over 64 MiB in all.';
    const textContent = nameOf(file) + (base64 ? '' : missing);
    if (base64)
      figure.append(
        Object.assign(owner.createElement('video'), { controls: true, src: `data:video/mp4;base64,${base64}` }),
      );
    figure.append(Object.assign(owner.createElement('figcaption'), { textContent }));
    return figure;
  });
}
