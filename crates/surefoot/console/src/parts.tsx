// The small pieces that every view is made of. Whatever they are given is shown as text.
import type { ComponentChildren, VNode } from 'preact';
import logo from '../icon.svg';
import type { JsonValue, Write } from './api';
import { capital, ending, place, shown, visible, withoutRefs } from './words';

type Children = { children?: ComponentChildren };
export type Tone = 'good' | 'plain' | 'info' | 'warn' | 'bad';

const TONES: Record<string, Tone> = {
  verified: 'good',
  succeeded: 'good',
  accepted: 'good',
  ready: 'good',
  delivered: 'info',
  running: 'info',
  refused: 'plain',
  stopped: 'plain',
  waiting: 'warn',
  pending: 'warn',
  uncertain: 'warn',
  unknown: 'warn',
  failed: 'bad',
  some_failed: 'bad',
  rejected: 'bad',
};

const ICONS = {
  needs: 'M3 13h5l1.5 3h5l1.5-3h5M5.5 5h13l2.5 8v6H3v-6z',
  live: 'M3 5h18v12H3zM9 21h6M12 17v4',
  history: 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 7v5l3 2',
  tools: 'M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14',
  files: 'M4 4h16v16H4zM4 10h16M4 15h16M10 4v16',
  back: 'M19 12H5M11 6l-6 6 6 6',
  forward: 'M5 12h14M13 6l6 6-6 6',
  reload: 'M19.5 12a7.5 7.5 0 1 1-2.4-5.5M19 3v5h-5',
  done: 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M8 12.5l3 3 5-6',
};
export type IconName = keyof typeof ICONS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

/** It is part of the bundle, since the host may be gone when it is needed. */
export function Logo({ size }: { size: number }): VNode {
  return <img src={logo} alt="" width={size} height={size} />;
}

export function Badge({ tone, children }: { tone: Tone } & Children): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** Of a receipt, a run or a row. */
export function Verdict({ of }: { of: string }): VNode {
  return <Badge tone={TONES[of] ?? 'plain'}>{capital(of.replace('_', ' '))}</Badge>;
}

export function Heading({ title, about, children }: { title: string; about: string } & Children): VNode {
  return (
    <header class="heading">
      <div>
        <h1 tabIndex={-1}>{title}</h1>
        <p class="muted">{about}</p>
      </div>
      {children}
    </header>
  );
}

export function Empty({ icon, title, children }: { icon: IconName; title: string } & Children): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p class="muted">{children}</p>
    </div>
  );
}

/** It stands in for the whole page. */
export function Notice({ title, children }: { title: string } & Children): VNode {
  return (
    <main class="notice">
      <Logo size={40} />
      <h1>{title}</h1>
      <p class="muted">{children}</p>
    </main>
  );
}

export function Trouble({ error }: { error?: Error }): VNode | null {
  return error ? (
    <p class="callout bad" role="alert">
      {capital(error.message)}
    </p>
  ) : null;
}

/** Its child is the control. */
export function Field({ label, hint, children }: { label: string; hint?: string } & Children): VNode {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is among its children.
    <label class="field">
      <span class="clipped">
        {label} {hint && <span class="muted">{hint}</span>}
      </span>
      {children}
    </label>
  );
}

interface SearchBoxProps {
  label?: string;
  placeholder: string;
  maxLength?: number;
  text: string;
  change: (part: { text: string }) => void;
}

export function SearchBox({ label = 'Search', text, change, ...rest }: SearchBoxProps): VNode {
  return (
    <input
      type="search"
      aria-label={label}
      {...rest}
      value={text}
      onInput={(event) => change({ text: event.currentTarget.value })}
    />
  );
}

/** The host marks code with backticks. */
export function withCode(text: string): (string | VNode)[] {
  return capital(text)
    .split('`')
    .map((part, at) => (at % 2 ? <code key={part}>{part}</code> : part));
}

/** A fact with no value is left out. */
export function Facts({ of }: { of: [name: string, value: ComponentChildren][] }): VNode {
  return (
    <dl class="facts">
      {of.flatMap(([name, value]) =>
        value ? (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{typeof value === 'string' ? visible(value) : value}</dd>
          </div>
        ) : (
          []
        ),
      )}
    </dl>
  );
}

/** It gets a box that scrolls, and so has to take the focus. */
const isLong = (text: string): boolean => text.length > 600 || text.split('\n').length > 12;

export function Values({ of, none }: { of: [string, JsonValue][]; none: string }): VNode {
  if (!of.length) return <p class="muted">{none}</p>;
  return (
    <dl class="values">
      {of.map(([name, value], index) => (
        <div key={`${index} ${name}`}>
          <dt>{visible(withoutRefs(name))}</dt>
          <dd tabIndex={isLong(shown(value)) ? 0 : undefined}>
            {value === '' ? <span class="muted">(empty)</span> : visible(shown(value))}
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Writes({ of }: { of: Write[] }): VNode {
  if (!of.length) return <p class="muted">Nothing that could change the site.</p>;
  return (
    <ul class="writes">
      {of.map((write, index) => (
        <li key={`${index} ${write.url}`}>
          <code>
            {[write.method, place(write.url), write.operation].flatMap((part) => (part ? visible(part) : [])).join(' ')}
          </code>
          <Badge tone={TONES[write.state] ?? 'plain'}>{ending(write)}</Badge>
          {write.side && <span class="muted">side request</span>}
          {write.reason && <span class="muted">{visible(write.reason)}</span>}
        </li>
      ))}
    </ul>
  );
}
