// This shop has a bug on purpose, for docs/guides/check-your-app.md.
document.querySelector('#checkout').addEventListener('click', () => {
  const name = document.querySelector('#customer').value;
  document.querySelector('#status').textContent = `Thank you, ${name}`;
});
