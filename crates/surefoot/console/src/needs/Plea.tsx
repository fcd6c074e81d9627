import type { VNode } from 'preact';
import type { Tab } from '../api';
import { route } from '../hooks';
import { ask } from '../host';
import { Badge, Facts } from '../parts';
import { age, place, projectName, visible } from '../words';
import { Card } from './Card';

export function PleaCard({ tab }: { tab: Tab }): VNode {
  const takeOver = async (): Promise<void> => {
    await ask('takeOver', { tab: tab.name });
    location.hash = route('live', tab.name);
  };
  return (
    <Card
      title={visible(tab.plea?.reason || 'Take a tab over')}
      source={[tab.holder ?? 'An agent', projectName(tab.project), tab.plea && age(tab.plea.at), tab.name]}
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
