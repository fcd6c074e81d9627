// The board: people and agents play it through its squares, and agents also through a WebMCP tool.
import { afterMove, FILES, isInCheck, legalMoves, newGame, opponent } from './rules.js';

/** @typedef {import('./rules.js').Game} Game */
/** @typedef {{ from: string, to: string }} Move */

const board = /** @type {HTMLElement} */ (document.querySelector('#board'));
const status = /** @type {HTMLElement} */ (document.querySelector('#status'));
const history = /** @type {HTMLElement} */ (document.querySelector('#moves'));
const template = /** @type {HTMLTemplateElement} */ (document.querySelector('#square'));

/** @type {Game | undefined} */
let game;
/** @type {string | undefined} */
let selected;
/** @type {string[]} */
let lastMove = [];

/** @type {Map<string, HTMLElement>} */
const squares = new Map();
for (let rank = 8; rank >= 1; rank--) {
  for (const [index, file] of [...FILES].entries()) {
    const square = /** @type {HTMLElement} */ (template.content.firstElementChild?.cloneNode(true));
    square.id = file + rank;
    square.classList.toggle('dark', (index + rank) % 2 === 1);
    square.addEventListener('click', () => press(file + rank));
    squares.set(file + rank, square);
    board.append(square);
  }
}
draw();

document.querySelector('#new-game')?.addEventListener('click', () => {
  [game, selected, lastMove] = [newGame(), undefined, []];
  history.replaceChildren();
  draw();
  fetch('/api/games', { method: 'POST' });
});

const SQUARE = { type: 'string', pattern: '^[a-h][1-8]$', description: 'A square, such as e2.' };
/** @type {Document & { modelContext?: { registerTool(tool: object): Promise<void> } }} */
const page = document;
page.modelContext?.registerTool({
  name: 'move_piece',
  description: 'Make one legal move for the side whose turn it is.',
  inputSchema: {
    type: 'object',
    properties: { from: SQUARE, to: SQUARE },
    required: ['from', 'to'],
    additionalProperties: false,
  },
  execute: move,
});

/** @param {string} square */
function press(square) {
  if (game && selected && legalMoves(game, selected).includes(square)) {
    move({ from: selected, to: square });
    return;
  }
  selected = game && square !== selected && game.pieces.get(square)?.side === game.turn ? square : undefined;
  draw();
}

/**
 * @param {Move} move
 * @returns {Promise<string>}
 */
async function move({ from, to }) {
  if (!game) throw new Error('No game has started. Press New game.');
  const legal = legalMoves(game, from);
  if (!legal.includes(to)) throw new Error(`${from}-${to} is illegal. From ${from}: ${legal.join(', ') || 'no move'}.`);
  [game, selected, lastMove] = [afterMove(game, from, to), undefined, [from, to]];
  history.append(Object.assign(document.createElement('li'), { textContent: `${from}-${to}` }));
  draw();
  await fetch('/api/moves', { method: 'POST', body: `${from}-${to}` });
  return `Played ${from}-${to}. ${status.textContent}`;
}

function draw() {
  const reachable = game && selected ? legalMoves(game, selected) : [];
  for (const [name, square] of squares) {
    const piece = game?.pieces.get(name);
    square.ariaLabel = `${name}, ${piece ? `${piece.side} ${piece.kind}` : 'empty'}`;
    square.ariaPressed = name === selected ? 'true' : null;
    square.classList.toggle('black', piece?.side === 'black');
    square.classList.toggle('reachable', reachable.includes(name));
    square.classList.toggle('moved', lastMove.includes(name));
    square.querySelector('use')?.setAttribute('href', piece ? `#${piece.kind}` : '');
  }
  if (game) announce(game);
}

/** @param {Game} game */
function announce(game) {
  const canMove = [...game.pieces.keys()].some((square) => legalMoves(game, square).length > 0);
  const isCheck = isInCheck(game, game.turn);
  board.dataset.turn = game.turn;
  delete board.dataset.winner;
  if (canMove) {
    status.textContent = `${game.turn === 'white' ? 'White' : 'Black'} to move${isCheck ? ', in check' : ''}.`;
  } else if (isCheck) {
    board.dataset.winner = opponent(game.turn);
    status.textContent = `Checkmate: ${board.dataset.winner} wins.`;
  } else {
    status.textContent = 'Stalemate.';
  }
}
