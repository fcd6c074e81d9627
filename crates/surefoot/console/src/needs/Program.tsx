import type { VNode } from 'preact';
import type { ProgramChange } from '../api';
import { ask } from '../host';
import { Badge, Facts } from '../parts';
import { projectName } from '../words';
import { Card } from './Card';

/** The first two lines of a unified diff name its files. */
function Diff({ text }: { text: string }): VNode {
  const [, file = '', ...lines] = text.split('\n');
  const kind = (line: string) => ({ '+': 'added', '-': 'removed', '@': 'gap' })[line.charAt(0)];
  return (
    <figure class="diff">
      <figcaption>{file.slice(4)}</figcaption>
      <pre>
        {lines.map((line, index) => (
          <span key={`${index} ${line}`} class={kind(line)}>
            {line}
            {'\n'}
          </span>
        ))}
      </pre>
    </figure>
  );
}

export function ProgramCard({ change, putAside }: { change: ProgramChange; putAside: () => void }): VNode {
  const { project, name, isProposed, hash } = change;
  const notNow = { label: 'Not now', work: async () => putAside() };
  if (change.mistakes.length) {
    return (
      <Card
        title={`Program ${name} cannot run`}
        source={[projectName(project)]}
        badge={<Badge tone="bad">Broken</Badge>}
        advice="It was enabled, and its file has had a mistake since. Correct that, or undo the edit."
        choices={[notNow]}
      >
        <pre class="callout bad">{change.mistakes.join('\n')}</pre>
      </Card>
    );
  }
  const enable = () => ask('enable', { project, name, isProposed, hash });
  return (
    <Card
      title={`Program ${name}`}
      source={[projectName(project)]}
      badge={
        <Badge tone="info">{isProposed ? 'Proposed change' : change.wasEnabled ? 'Changed' : 'Not enabled'}</Badge>
      }
      advice="Once it is enabled, agents can run exactly this. Any edit switches it off."
      choices={[notNow, { label: 'Enable', style: 'primary', work: enable, done: `Enabled ${name}.` }]}
    >
      {change.isPython && <p class="callout warn">Its Python runs with your rights on this machine.</p>}
      <Facts
        of={[
          ['Does', change.description],
          ['Sites', change.origins.join(', ')],
        ]}
      />
      {change.diffs.map((text) => (
        <Diff key={text} text={text} />
      ))}
    </Card>
  );
}
