// The DevTools protocol, as the host hears it.

export type Params = Record<string, unknown>;

export interface Command {
  id: number;
  method: string;
  params?: Params;
  sessionId?: string;
}

/** Why the debugger left a tab that is still open. The host's `Disconnect` has the words for each. */
export type Disconnect = 'cancelled' | 'unshared' | 'forbidden_page' | 'other_extension';

/** The host shows a message that starts so to the agent, as it is. */
export class Refusal extends Error {
  constructor(rest: string) {
    super(`surefoot's extension ${rest}`);
  }
}

let socket: WebSocket | undefined;

export function sendThrough(open: WebSocket | undefined): void {
  socket = open;
}

export function emit(method: string, params: unknown, sessionId?: string): void {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ method, params, sessionId }));
}

/** The debugger gives the protocol's own errors as JSON in a message. */
export function messageOf(error: unknown): string {
  const text = error instanceof Error ? error.message : String(error);
  return text.startsWith('{"') ? JSON.parse(text).message : text;
}
