// A page with two common faults, on purpose: it reports a success that it never checks, and it reuses its rows.

const rows = /** @type {HTMLTableSectionElement} */ (document.querySelector('tbody'));
const template = /** @type {HTMLTemplateElement} */ (document.querySelector('template'));
let drawn = 0;

document.querySelector('form')?.addEventListener('submit', (event) => {
  event.preventDefault();
  fetch('/api/tournament', { method: 'POST', body: document.querySelector('input')?.value });
  document.querySelector('[role=status]')?.replaceChildren('Saved');
});

/** @param {string[]} names */
function draw(names) {
  while (rows.rows.length > names.length) rows.deleteRow(-1);
  while (rows.rows.length < names.length) addRow();
  for (const [index, name] of names.entries()) rows.rows[index]?.cells[0]?.replaceChildren(name);
}

function addRow() {
  const row = /** @type {HTMLTableRowElement} */ (template.content.firstElementChild?.cloneNode(true));
  row.querySelector('button')?.addEventListener('click', () => {
    fetch('/api/delete', { method: 'POST', body: row.cells[0]?.textContent });
  });
  rows.append(row);
}

async function poll() {
  /** @type {{ version: number, names: string[] }} */
  const list = await (await fetch(`/api/saved/${drawn}`)).json();
  if (list.version <= drawn) return;
  draw(list.names);
  drawn = list.version;
}

poll();
setInterval(poll, 1000);
