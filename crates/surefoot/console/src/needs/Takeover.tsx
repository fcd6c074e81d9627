import type { VNode } from 'preact';
import type { TabInfo } from '../api';
import { route } from '../hooks';
import { ask } from '../host';
import { Badge, Facts } from '../parts';
import { age, place, projectName, visible } from '../words';
import { Card } from './Card';

export function TakeoverCard({ tab }: { tab: TabInfo }): VNode {
  const takeOver = async (): Promise<void> => {
    await ask('takeOver', { tab: tab.name });
    location.hash = route('live', tab.name);
  };
  return (
    <Card
      title={visible(tab.takeoverRequest?.reason || 'Take a tab over')}
      source={[
        tab.holder ?? 'An agent',
        projectName(tab.project),
        tab.takeoverRequest && age(tab.takeoverRequest.at),
        tab.name,
      ]}
      badge={<Badge tone="info">Asks for help</Badge>}
      advice="The words above are the agent's. Check the address before you sign in."
      choices={[
        { label: 'Decline', work: () => ask('decline', { tab: tab.name }) },
        { label: 'Take over', style: 'primary', work: takeOver },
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
