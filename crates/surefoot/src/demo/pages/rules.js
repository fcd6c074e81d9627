// The rules of chess, with no page in sight. A pawn always becomes a queen, and the only draw is stalemate.

/** @typedef {'white' | 'black'} Side */
/** @typedef {'pawn' | 'knight' | 'bishop' | 'rook' | 'queen' | 'king'} Kind */
/** @typedef {{ side: Side, kind: Kind, hasMoved?: boolean }} Piece */
/** @typedef {{ pieces: Map<string, Piece>, turn: Side, skipped?: string }} Game `skipped` is open to en passant. */
/** @typedef {[number, number]} Step */

export const FILES = 'abcdefgh';

/** @type {Kind[]} */
const BACK_RANK = ['rook', 'knight', 'bishop', 'queen', 'king', 'bishop', 'knight', 'rook'];
const STRAIGHT = turns(1, 0);
const DIAGONAL = turns(1, 1);
const STEPS = {
  knight: [...turns(1, 2), ...turns(2, 1)],
  bishop: DIAGONAL,
  rook: STRAIGHT,
  queen: [...STRAIGHT, ...DIAGONAL],
  king: [...STRAIGHT, ...DIAGONAL],
};

/** @returns {Game} */
export function newGame() {
  /** @type {Map<string, Piece>} */
  const pieces = new Map();
  for (const [index, kind] of BACK_RANK.entries()) {
    const file = FILES[index];
    pieces.set(`${file}1`, { side: 'white', kind }).set(`${file}2`, { side: 'white', kind: 'pawn' });
    pieces.set(`${file}8`, { side: 'black', kind }).set(`${file}7`, { side: 'black', kind: 'pawn' });
  }
  return { pieces, turn: 'white' };
}

/** @type {(game: Game, from: string) => string[]} */
export const legalMoves = (game, from) => {
  const piece = game.pieces.get(from);
  if (piece?.side !== game.turn) return [];
  const moves = [...reach(game, from, piece), ...castlings(game, from, piece)];
  return moves.filter((to) => !isInCheck(afterMove(game, from, to), piece.side));
};

/** @type {(game: Game, from: string, to: string) => Game} */
export const afterMove = (game, from, to) => {
  const pieces = new Map(game.pieces);
  const piece = pieces.get(from);
  if (!piece) return game;
  const isPawn = piece.kind === 'pawn';
  pieces.delete(from);
  pieces.set(to, { side: piece.side, kind: isPawn && /[18]/.test(to) ? 'queen' : piece.kind, hasMoved: true });
  if (isPawn && to === game.skipped) pieces.delete(`${to[0]}${from[1]}`);
  if (piece.kind === 'king' && from[0] === 'e' && /[cg]/.test(to)) {
    const [corner, beside] = to[0] === 'g' ? 'hf' : 'ad';
    pieces.delete(`${corner}${to[1]}`);
    pieces.set(`${beside}${to[1]}`, { side: piece.side, kind: 'rook', hasMoved: true });
  }
  const isDoubleStep = isPawn && to === shift(from, 0, 2 * forward(piece));
  return { pieces, turn: opponent(game.turn), skipped: isDoubleStep ? shift(from, 0, forward(piece)) : undefined };
};

/** @type {(game: Game, side: Side) => boolean} */
export const isInCheck = (game, side) =>
  [...game.pieces].some(
    ([from, piece]) =>
      piece.side !== side && reach(game, from, piece).some((to) => game.pieces.get(to)?.kind === 'king'),
  );

/** @type {(side: Side) => Side} */
export const opponent = (side) => (side === 'white' ? 'black' : 'white');

/** @type {(piece: Piece) => number} */
const forward = (piece) => (piece.side === 'white' ? 1 : -1);

/**
 * Where a piece could go if its own king did not matter.
 * @type {(game: Game, from: string, piece: Piece) => string[]}
 */
const reach = (game, from, piece) => {
  if (piece.kind === 'pawn') return pawnReach(game, from, piece);
  const slides = piece.kind !== 'knight' && piece.kind !== 'king';
  const squares = [];
  for (const step of STEPS[piece.kind]) {
    for (let to = shift(from, ...step); to; to = shift(to, ...step)) {
      const other = game.pieces.get(to);
      if (other?.side !== piece.side) squares.push(to);
      if (other || !slides) break;
    }
  }
  return squares;
};

/** @type {(game: Game, from: string, pawn: Piece) => string[]} */
const pawnReach = (game, from, pawn) => {
  const squares = [];
  for (const ranks of pawn.hasMoved ? [1] : [1, 2]) {
    const to = shift(from, 0, ranks * forward(pawn));
    if (!to || game.pieces.has(to)) break;
    squares.push(to);
  }
  for (const files of [-1, 1]) {
    const to = shift(from, files, forward(pawn));
    if (to && (to === game.skipped || game.pieces.get(to)?.side === opponent(pawn.side))) squares.push(to);
  }
  return squares;
};

/** @type {(game: Game, from: string, king: Piece) => string[]} */
const castlings = (game, from, king) => {
  if (king.kind !== 'king' || king.hasMoved || isInCheck(game, king.side)) return [];
  const rank = from[1];
  const wings = [
    { corner: 'h', between: 'fg', via: 'f', to: 'g' },
    { corner: 'a', between: 'bcd', via: 'd', to: 'c' },
  ];
  const open = wings.filter(({ corner, between, via }) => {
    const rook = game.pieces.get(corner + rank);
    const isClear = [...between].every((file) => !game.pieces.has(file + rank));
    return rook && !rook.hasMoved && isClear && !isInCheck(afterMove(game, from, via + rank), king.side);
  });
  return open.map(({ to }) => to + rank);
};

/** @type {(square: string, files: number, ranks: number) => string | undefined} */
const shift = (square, files, ranks) => {
  const file = FILES[FILES.indexOf(square.charAt(0)) + files];
  const rank = Number(square[1]) + ranks;
  return file && rank >= 1 && rank <= 8 ? file + rank : undefined;
};

/**
 * A step and its three quarter turns.
 * @param {number} x
 * @param {number} y
 * @returns {Step[]}
 */
function turns(x, y) {
  return [
    [x, y],
    [-y, x],
    [-x, -y],
    [y, -x],
  ];
}
