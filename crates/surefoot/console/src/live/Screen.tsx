import type { VNode } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import type { ScreencastFrame as Picture } from '../api';
import { Frame, useIsInView } from '../hooks';
import { watch } from '../host';
import { relayInput } from './input';

const RETRY_MS = 1000;

/** The host makes pictures only while this is shown, in a page that is in view. */
function usePicture(tab: string): Picture | undefined {
  const [picture, setPicture] = useState<Picture>();
  const isInView = useIsInView();
  useEffect(() => {
    const stop = new AbortController();
    const follow = async (): Promise<void> => {
      if (!isInView || stop.signal.aborted) return;
      await watch(tab, stop.signal, setPicture).catch(() => {});
      setTimeout(follow, RETRY_MS);
    };
    follow();
    return () => stop.abort();
  }, [tab, isInView]);
  return picture;
}

export function Screen({ tab, isTaken, leave }: { tab: string; isTaken: boolean; leave: () => void }): VNode {
  const picture = usePicture(tab);
  const { tell } = useContext(Frame);
  const surface = useRef<HTMLTextAreaElement>(null);
  const latest = useRef({ picture, leave });
  latest.current = { picture, leave };
  const isUsable = isTaken && !!picture;
  useEffect(() => {
    if (!isUsable || !surface.current) return;
    surface.current.focus({ preventScroll: true });
    return relayInput(surface.current, {
      tab,
      pageWidth: () => latest.current.picture?.width ?? 0,
      leave: () => latest.current.leave(),
      complain: (text) => tell({ text, isError: true }),
    });
  }, [tab, isUsable, tell]);
  if (!picture) return <p class="screen waiting muted">Waiting for a picture</p>;
  return (
    <div class="screen">
      <div>
        <img src={`data:image/jpeg;base64,${picture.jpeg}`} alt={`What ${tab} shows now`} />
        {/* Only a text field gets paste and input methods. It lies over the picture, and stays empty. */}
        {isTaken && (
          <textarea
            ref={surface}
            aria-label="Your mouse and keyboard"
            autocapitalize="off"
            autocomplete="off"
            spellcheck={false}
          />
        )}
      </div>
    </div>
  );
}
