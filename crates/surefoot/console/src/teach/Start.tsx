import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { useDeed, useLoaded } from '../hooks';
import { ask } from '../host';
import { Field, Trouble } from '../parts';
import { route } from '../route';
import { projectName } from '../words';

const loadProjects = () => ask('projects', {});

export function StartLesson({ close }: { close: () => void }): VNode {
  const { value: projects, error } = useLoaded(loadProjects);
  const [isBusy, run] = useDeed();
  const first = useRef<HTMLInputElement>(null);
  useEffect(() => first.current?.focus(), []);
  const start = (event: SubmitEvent): void => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    const [name = '', url = ''] = ['name', 'url'].map((field) => `${fields.get(field)}`.trim());
    const project = `${fields.get('project') ?? projects?.[0]?.project ?? ''}`;
    run(async () => {
      const tab = await ask('teach', { project, name: name.toLowerCase().replace(/\s+/g, '-'), url });
      location.assign(route('live', tab));
      close();
    });
  };
  return (
    <form class="panel padded stack" aria-label="Teach a job" onSubmit={start}>
      <div>
        <h2>Teach a job</h2>
        <p class="muted">
          Do it once, for real, and it becomes a program. What you click and type is recorded, except for passwords.
        </p>
      </div>
      <div class="fields filling">
        <Field label="Name">
          <input ref={first} name="name" required placeholder="send-reminder" autocomplete="off" />
        </Field>
        <Field label="Page where it starts">
          <input name="url" required placeholder="https://mail.example.com" inputMode="url" autocomplete="off" />
        </Field>
        {projects && projects.length > 1 && (
          <Field label="Project">
            <select name="project">
              {projects.map(({ project }) => (
                <option key={project} value={project}>
                  {projectName(project)}
                </option>
              ))}
            </select>
          </Field>
        )}
      </div>
      <Trouble error={error} />
      <div class="buttons">
        <button type="submit" class="primary" aria-disabled={isBusy || !projects}>
          Start recording
        </button>
        <button type="button" onClick={close}>
          Cancel
        </button>
      </div>
    </form>
  );
}
