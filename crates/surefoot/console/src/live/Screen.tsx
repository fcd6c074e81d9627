import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ScreencastFrame as Picture, Rectangle, SpotInfo, TabInfo } from '../api';
import { useComplaint, useIsInView } from '../hooks';
import { ask, watch } from '../host';
import { relayInput } from './input';
import { Chooser, Dialog, Picker } from './Prompts';

export interface Pointing {
  spot: SpotInfo | null;
  pick: (spot: SpotInfo | null) => void;
}

/** How far an arrow key moves the cross, in the tab's own pixels. */
const STEP = 16;
const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [-STEP, 0],
  ArrowRight: [STEP, 0],
  ArrowUp: [0, -STEP],
  ArrowDown: [0, STEP],
};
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

interface Props {
  tab: TabInfo;
  isZoomed: boolean;
  pointing?: Pointing;
  leave: () => void;
  children?: ComponentChildren;
}

export function Screen({
  tab: { name, isTaken, dialog, hasChooser },
  isZoomed,
  pointing,
  leave,
  children,
}: Props): VNode {
  const picture = usePicture(name);
  const complain = useComplaint();
  const [picker, setPicker] = useState<SpotInfo | null>(null);
  const surface = useRef<HTMLTextAreaElement>(null);
  const latest = useRef({ picture, leave });
  latest.current = { picture, leave };
  const isUsable = isTaken && !!picture && !pointing;
  useLayoutEffect(() => {
    if (!isUsable || !surface.current) return;
    return relayInput(surface.current, {
      tab: name,
      pageWidth: () => latest.current.picture?.width ?? 0,
      leave: () => latest.current.leave(),
      showPicker: setPicker,
      complain,
    });
  }, [name, isUsable, complain]);
  let prompt: VNode | null = null;
  if (isTaken && dialog) prompt = <Dialog key={dialog.message} tab={name} dialog={dialog} />;
  else if (isTaken && hasChooser) prompt = <Chooser tab={name} />;
  else if (isTaken && picker)
    prompt = <Picker key={picker.target} tab={name} spot={picker} close={() => setPicker(null)} />;
  const takeKeyboard = (): void => (prompt ? undefined : surface.current?.focus({ preventScroll: true }));
  useEffect(takeKeyboard, [isUsable]);
  // A prompt goes only with the host's next news. By then the person may have moved the focus themselves.
  useEffect(() => (document.activeElement?.matches('body, h1') ? takeKeyboard() : undefined), [!prompt]);
  return (
    <div class="stage">
      {picture ? (
        <div class={`screen ${isZoomed ? 'zoomed' : ''}`} tabIndex={isZoomed ? 0 : undefined}>
          <div style={isZoomed ? { width: `${picture.width}px` } : undefined}>
            <img src={`data:image/jpeg;base64,${picture.jpeg}`} alt={`What ${name} shows now`} />
            {/* Only a text field gets paste and input methods. It lies over the picture, and stays empty. */}
            {isUsable && (
              <textarea
                ref={surface}
                aria-label="Your mouse and keyboard"
                autocapitalize="off"
                autocomplete="off"
                spellcheck={false}
              />
            )}
            {pointing && <Pointer tab={name} picture={picture} {...pointing} />}
          </div>
        </div>
      ) : (
        <p class="screen waiting muted">Waiting for a picture</p>
      )}
      {prompt ?? children}
    </div>
  );
}

function Pointer({ tab, picture: { width, height }, spot, pick }: { tab: string; picture: Picture } & Pointing): VNode {
  const complain = useComplaint();
  const [cross, setCross] = useState({ x: width / 2, y: height / 2 });
  const surface = useRef<HTMLButtonElement>(null);
  useEffect(() => (spot ? undefined : surface.current?.focus({ preventScroll: true })), [spot]);
  const click = (event: MouseEvent): void => {
    const box = (event.currentTarget as Element).getBoundingClientRect();
    const scale = width / box.width;
    const at = event.detail ? { x: (event.clientX - box.left) * scale, y: (event.clientY - box.top) * scale } : cross;
    setCross(at);
    ask('spot', { tab, ...at }).then(pick, complain);
  };
  const move = (event: KeyboardEvent): void => {
    const [x, y] = ARROWS[event.key] ?? [];
    if (x === undefined || y === undefined) return;
    event.preventDefault();
    const within = (value: number, most: number): number => Math.max(0, Math.min(value, most - 1));
    setCross({ x: within(cross.x + x, width), y: within(cross.y + y, height) });
  };
  const placed = (area: Rectangle) => ({
    left: `${(area.x / width) * 100}%`,
    top: `${(area.y / height) * 100}%`,
    width: `${(area.width / width) * 100}%`,
    height: `${(area.height / height) * 100}%`,
  });
  return (
    <button
      type="button"
      ref={surface}
      class="pointer"
      aria-label="Point in the picture"
      onClick={click}
      onKeyDown={move}
    >
      {spot && <span class="outline" style={placed(spot.area)} />}
      <span class="cross" style={placed({ ...cross, width: 0, height: 0 })} />
    </button>
  );
}
