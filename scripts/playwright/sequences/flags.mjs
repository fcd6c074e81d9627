// Sequences for flags, variables and config files.

export const sequences = [
  {
    name: 'viewport-size',
    flags: ['--viewport-size', '800,600'],
    pages: { '/': '<h1>Home</h1>' },
    expect: [800, 600],
    async run({ open, ask }) {
      await open();
      return ask('[innerWidth, innerHeight]');
    },
  },
];
