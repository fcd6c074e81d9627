// The console's messages. Their one definition is in Rust.
import type { Answers, ConsoleRequest } from './messages.generated';

export type * from './messages.generated';

export type RequestName = keyof Answers;
/** What the request of that name takes. */
export type RequestFields<Name extends RequestName> = Omit<Extract<ConsoleRequest, { ask: Name }>, 'ask'>;
