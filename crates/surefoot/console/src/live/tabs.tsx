import type { VNode } from 'preact';
import { useContext, useLayoutEffect, useRef } from 'preact/hooks';
import type { TabInfo } from '../api';
import { Frame } from '../hooks';
import { Empty } from '../parts';
import { place, visible } from '../words';

export const titleOf = (tab: TabInfo): string => visible(tab.title || place(tab.url) || 'Blank');

const idleness = (tab: TabInfo): number => (tab.isTaken ? -2 : tab.isBusy ? -1 : tab.idleMs);

/** The tab that was chosen, or else the one that was at work when the view opened. It stays until it closes. */
export function useTab(tabs: TabInfo[], chosen?: string): TabInfo | undefined {
  const shown = useRef<string | undefined>(undefined);
  // The list that the view opens with may be seconds old, so the choice holds only from the next one.
  const firstList = useRef(tabs);
  const { refresh } = useContext(Frame);
  useLayoutEffect(refresh, [refresh]);
  const named = (name?: string) => tabs.find((each) => each.name === name);
  const tab = named(chosen) ?? named(shown.current) ?? tabs.toSorted((a, b) => idleness(a) - idleness(b))[0];
  if (chosen || tabs !== firstList.current) shown.current = tab?.name;
  return tab;
}

export function NoTabs({ icon }: { icon: 'live' | 'tools' }): VNode {
  return (
    <Empty icon={icon} title="No tab is open">
      Tabs show up here as soon as an agent opens a page. To try it yourself, run <code>surefoot open example.com</code>
      .
    </Empty>
  );
}
