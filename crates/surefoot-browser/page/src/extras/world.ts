// The script that is already in this world.
import type { shared as Shared } from '../world/shared_with_extras';

declare const surefoot: { shared: typeof Shared; methods: object };

export const { shared, methods } = surefoot;
