// Passes on what a browser says, but holds back the id of a tool call until the given URL has answered.

let rest = '';
for await (const chunk of process.stdin.setEncoding('utf8')) {
  const messages = (rest + chunk).split('\0');
  rest = messages.pop();
  for (const message of messages) {
    const pass = () => process.stdout.write(`${message}\0`);
    if (JSON.parse(message).result?.invocationId) fetch(process.argv[2]).then(pass);
    else pass();
  }
}
