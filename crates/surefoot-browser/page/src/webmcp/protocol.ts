// How our WebMCP script (in the page's world) and our own world talk. Details are JSON texts.

/** The script cancels this once it is installed. */
export const PRESENT = 'surefoot:tools-present';
/** World to page, with a `Request`. */
export const REQUEST = 'surefoot:tool-request';
/** Page to world, at once, with the request's result. */
export const RESULT = 'surefoot:tool-result';
/** Page to world, with a form as `submitter`: the one event field that is never retargeted. */
export const FORM = 'surefoot:tool-form';
/** Page to world, with a `PolyfillAnswer` and the `id` of its call. */
export const ANSWER = 'surefoot:tool-answer';

export type Request =
  | { kind: 'list'; since: number | null }
  | { kind: 'rejection' }
  | { kind: 'form'; name: string }
  | { kind: 'run'; id: string; name: string; input: string }
  | { kind: 'cancel'; id: string };

/** A little over what the host keeps, so that it can tell what was cut. */
export const MAX_TEXT = 200_100;
