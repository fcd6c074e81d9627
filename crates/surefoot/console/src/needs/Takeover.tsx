import type { VNode } from 'preact';
import type { TabInfo } from '../api';
import { ask } from '../host';
import { Badge, Facts } from '../parts';
import { route } from '../route';
import { age, place, projectName, visible } from '../words';
import { Card } from './Card';

export function TakeoverCard({ tab }: { tab: TabInfo }): VNode {
  const isForPointing = tab.takeoverRequest?.isForPointing;
  const show = async (): Promise<void> => {
    if (!isForPointing) await ask('takeOver', { tab: tab.name });
    location.hash = route('live', tab.name);
  };
  return (
    <Card
      title={visible(tab.takeoverRequest?.reason || (isForPointing ? 'Point at what you mean' : 'Take a tab over'))}
      source={[
        tab.holder ?? 'An agent',
        projectName(tab.project),
        tab.takeoverRequest && age(tab.takeoverRequest.at),
        tab.name,
      ]}
      badge={<Badge tone="info">Asks for help</Badge>}
      advice={`The words above are the agent's.${isForPointing ? '' : ' Check the address before you sign in.'}`}
      choices={[
        { label: 'Decline', work: () => ask('decline', { tab: tab.name }) },
        { label: isForPointing ? 'Point' : 'Take over', style: 'primary', work: show },
      ]}
    >
      <Facts
        of={[
          ['Account', `Profile ${tab.profile}`],
          ['Page', place(tab.url)],
        ]}
      />
    </Card>
  );
}
