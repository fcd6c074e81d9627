// What became of a lesson's draft, and how its replay went.
import type { VNode } from 'preact';
import type { ConsoleReply } from '../api';
import { Badge, withCode } from '../parts';
import { route } from '../route';
import { visible } from '../words';

export function Saved({ reply }: { reply: ConsoleReply }): VNode {
  const { hasPassedReplay } = reply.receipt.evidence;
  return (
    <section class="panel padded stack" role="status" aria-label="Saved">
      <h2 class="name">
        <Badge tone={hasPassedReplay ? 'good' : 'warn'}>Saved</Badge>{' '}
        {hasPassedReplay ? 'It runs once you have enabled it' : 'Its replay did not get through'}
      </h2>
      <ul class="notes muted">
        {reply.details.map((line) => (
          <li key={line}>{withCode(visible(line.replace(/^- /, '')))}</li>
        ))}
      </ul>
      <p>
        <a href={route('needs')}>Read it and enable it</a>
      </p>
    </section>
  );
}
